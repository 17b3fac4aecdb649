# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: A door opened with no badge
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: door/opened, data: { door: lab } }
      - { at: 11h, topic: door/badge, data: { door: lab } }
      - { at: 661m, topic: door/opened, data: { door: lab } }
      - { at: 810m, topic: door/opened, data: { door: lab } }
    matches:
      - { at: 810m, key: lab }
