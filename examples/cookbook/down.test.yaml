# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: Quiet during a deploy
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: health/failed, data: { service: search } }
      - { at: 1m, topic: deploy/started }
      - { at: 5m, topic: health/failed, data: { service: shop } }
      - { at: 12m, topic: health/failed, data: { service: shop } }
    matches:
      - { at: 0s, key: search }
      - { at: 12m, key: shop }
