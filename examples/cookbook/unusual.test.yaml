# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: An unusual reading
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: plant/press/temp, data: { value: 71.2 } }
      - { at: 1m, topic: plant/press/temp, data: { value: 70.8 } }
      - { at: 2m, topic: plant/press/temp, data: { value: 71.5 } }
      - { at: 3m, topic: plant/press/temp, data: { value: 70.9 } }
      - { at: 4m, topic: plant/press/temp, data: { value: 71.1 } }
      - { at: 5m, topic: plant/press/temp, data: { value: 71.4 } }
      - { at: 6m, topic: plant/press/temp, data: { value: 70.7 } }
      - { at: 7m, topic: plant/press/temp, data: { value: 71 } }
      - { at: 8m, topic: plant/press/temp, data: { value: 71.3 } }
      - { at: 9m, topic: plant/press/temp, data: { value: 70.9 } }
      - { at: 10m, topic: plant/press/temp, data: { value: 71.2 } }
      - { at: 11m, topic: plant/press/temp, data: { value: 71.6 } }
      - { at: 12m, topic: plant/press/temp, data: { value: 78.4 } }
      - { at: 13m, topic: plant/press/temp, data: { value: 71.1 } }
    matches:
      - { at: 12m, key: plant/press/temp, fields: { value: 78.4, usual: 71.15 } }
