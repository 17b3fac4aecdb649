# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: Flapping
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: net/link, data: { link: eth0, status: up } }
      - { at: 1m, topic: net/link, data: { link: eth0, status: down } }
      - { at: 2m, topic: net/link, data: { link: eth1, status: up } }
      - { at: 3m, topic: net/link, data: { link: eth0, status: up } }
      - { at: 4m, topic: net/link, data: { link: eth1, status: up } }
      - { at: 5m, topic: net/link, data: { link: eth0, status: down } }
    matches:
      - { at: 5m, key: eth0, fields: { seen: [ up, down, up, down ] } }
