# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: Energy so far today
    start: 2026-01-05T22:30:00.000Z
    events:
      - { at: 0s, topic: meters/used, data: { meter: flat-2, kwh: 8 } }
      - { at: 1h, topic: meters/used, data: { meter: flat-2, kwh: 4 } }
      - { at: 510m, topic: meters/used, data: { meter: flat-2, kwh: 7 } }
    matches:
      - { at: 510m, key: flat-2, fields: { today: 11 } }
