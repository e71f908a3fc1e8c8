{#- The root grain keeps the demo inside its temporary folder. #}
{%- set root = grains.get('root', '') %}

shop-config:
  file.managed:
    - name: {{ root }}/etc/shop.conf
    - source: salt://shop/shop.conf.jinja
    - template: jinja
    - mode: '0644'
    - makedirs: true

shop-reload:
  cmd.run:
    - name: echo reloaded
    - onchanges:
      - file: shop-config
