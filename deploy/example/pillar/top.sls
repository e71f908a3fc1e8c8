base:
  'role:web':
    - match: grain
    - shop
