# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: Too hot for five minutes, and back to normal
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: plant/temp, data: { machine: press-4, value: 93 } }
      - { at: 1m, topic: plant/temp, data: { machine: press-2, value: 95 } }
      - { at: 3m, topic: plant/temp, data: { machine: press-2, value: 70 } }
      - { at: 6m, topic: plant/temp, data: { machine: press-4, value: 88 } }
      - { at: 7m, topic: plant/temp, data: { machine: press-4, value: 94 } }
      - { at: 20m, topic: plant/temp, data: { machine: press-4, value: 80 } }
    matches:
      - { at: 5m, key: press-4, fields: { value: 93 } }
      - { at: 20m, key: press-4, cleared: true, fields: { value: 80 } }
