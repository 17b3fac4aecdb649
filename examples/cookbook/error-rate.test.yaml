# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: A counter that grows too fast
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: metrics/web, data: { instance: web-1, errors: 9000 } }
      - { at: 1m, topic: metrics/web, data: { instance: web-1, errors: 9060 } }
      - { at: 2m, topic: metrics/web, data: { instance: web-1, errors: 120 } }
      - { at: 3m, topic: metrics/web, data: { instance: web-1, errors: 1020 } }
    matches:
      - { at: 3m, key: web-1, fields: { per_second: 6, grown: 1080 } }
