# A top file whose only section is base serves every environment.
base:
  '*':
    - motd
  'role:web':
    - match: grain
    - shop
