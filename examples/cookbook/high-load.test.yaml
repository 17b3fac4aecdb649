# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: An alarm that stays up through a short dip
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: hosts/load, data: { host: db-1, load: 9.1 } }
      - { at: 1m, topic: hosts/load, data: { host: db-1, load: 7.6 } }
      - { at: 2m, topic: hosts/load, data: { host: db-1, load: 9.4 } }
      - { at: 5m, topic: hosts/load, data: { host: db-1, load: 4.2 } }
      - { at: 10m, topic: hosts/load, data: { host: db-1, load: 3.9 } }
    matches:
      - { at: 0s, key: db-1 }
      - { at: 8m, key: db-1, cleared: true }
