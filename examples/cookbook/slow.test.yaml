# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: Slow responses, tested every five minutes
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: web/request, data: { ms: 90 } }
      - { at: 2m, topic: web/request, data: { ms: 400 } }
      - { at: 4m, topic: web/request, data: { ms: 600 } }
      - { at: 7m, topic: web/request, data: { ms: 350 } }
      - { at: 12m, topic: web/request, data: { ms: 80 } }
      - { at: 16m, topic: web/request, data: { ms: 70 } }
    matches:
      - { at: 5m, fields: { median: 400 } }
      - { at: 10m, fields: { median: 350 } }
