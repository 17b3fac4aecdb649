# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: An order with a dear item
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: orders/placed, data: { number: 1001, items: [ { price: 300 }, { price: 450 } ] } }
      - { at: 2m, topic: orders/placed, data: { number: 1002, items: [ { price: 20 }, { price: 640 } ] } }
    matches:
      - { at: 2m, key: "1002", fields: { total: 660 } }
