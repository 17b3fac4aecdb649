# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: A disk that will be full in four hours
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: hosts/disk, data: { disk: data, free: 40 } }
      - { at: 15m, topic: hosts/disk, data: { disk: data, free: 39 } }
      - { at: 30m, topic: hosts/disk, data: { disk: data, free: 37 } }
      - { at: 45m, topic: hosts/disk, data: { disk: data, free: 31 } }
    matches:
      - { at: 45m, key: data, fields: { hours: 2.7 } }
