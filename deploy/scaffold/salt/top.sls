# With base as its only section, this file serves every environment, and is promoted by merging.
base:
  '*':
    - motd
