# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: Two sensors that disagree
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: alarm/smoke, data: { room: kitchen } }
      - { at: 0s, topic: alarm/smoke, data: { room: store } }
      - { at: 1m, topic: alarm/heat, data: { room: kitchen } }
      - { at: 9m, topic: alarm/heat, data: { room: store } }
    matches:
      - { at: 2m, key: store, fields: { only: smoke } }
