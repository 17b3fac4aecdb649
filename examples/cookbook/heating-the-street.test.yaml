# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: Heating the street
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: home/hall/heater, data: { power: 800 } }
      - { at: 1m, topic: home/hall/window, data: { value: open } }
      - { at: 2m, topic: home/attic/window, data: { value: open } }
      - { at: 3m, topic: home/hall/heater, data: { battery: 95 } }
      - { at: 20m, topic: home/hall/window, data: { value: closed } }
    matches:
      - { at: 6m, key: hall }
      - { at: 20m, key: hall, cleared: true }
