# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: An error ratio
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: web/request, data: { service: shop, status: 200 } }
      - { at: 1m, topic: web/request, data: { service: shop, status: 503 } }
      - { at: 2m, topic: web/request, data: { service: shop, status: 200 } }
      - { at: 3m, topic: web/request, data: { service: shop, status: 200 } }
      - { at: 4m, topic: web/request, data: { service: shop, status: 500 } }
    matches:
      - { at: 4m, key: shop, fields: { ratio: 0.4 } }
