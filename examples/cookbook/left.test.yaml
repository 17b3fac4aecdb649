# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: A visit with no purchase
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: web/view, data: { visitor: v1, page: / } }
      - { at: 20m, topic: web/view, data: { visitor: v1, page: /basket } }
      - { at: 45m, topic: web/view, data: { visitor: v1, page: /basket } }
      - { at: 90m, topic: web/view, data: { visitor: v1, page: /paid } }
    matches:
      - { at: 75m, key: v1, fields: { most: [ /basket ] } }
