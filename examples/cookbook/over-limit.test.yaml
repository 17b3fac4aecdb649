# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tables:
  limits:
    - { device: oven, max: 250 }
    - { device: fridge, max: 8 }
tests:
  - name: A threshold for each device
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: plant/temp, data: { device: oven, value: 200 } }
      - { at: 1m, topic: plant/temp, data: { device: fridge, value: 9 } }
      - { at: 2m, topic: plant/temp, data: { device: fridge, value: 10 } }
      - { at: 3m, topic: plant/temp, data: { device: press, value: 85 } }
    matches:
      - { at: 1m, key: fridge }
      - { at: 3m, key: press }
