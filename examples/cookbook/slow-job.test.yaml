# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: A slow job, by the device's local clock
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: print/done, data: { Time: 2026-01-05T11:00, printer: hall, started: 2026-01-05T09:58Z, finished: 2026-01-05T10:00Z } }
      - { at: 30m, topic: print/done, data: { Time: 2026-01-05T11:30, printer: hall, started: 2026-01-05T10:21Z, finished: 2026-01-05T10:30Z } }
    matches:
      - { at: 30m, key: hall, fields: { minutes: 9 } }
