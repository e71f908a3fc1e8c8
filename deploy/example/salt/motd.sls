{#- The root grain keeps the demo inside its temporary folder. #}
{%- set root = grains.get('root', '') %}

motd:
  file.managed:
    - name: {{ root }}/etc/motd
    - contents: "{{ grains['id'] }} follows {{ saltenv }}. Hand edits are undone."
    - mode: '0644'
    - makedirs: true
