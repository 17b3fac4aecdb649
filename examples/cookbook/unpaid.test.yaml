# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: An unpaid order
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: orders/placed, data: { number: 1001, amount: 40 } }
      - { at: 2m, topic: orders/placed, data: { number: 1002, amount: 75 } }
      - { at: 10m, topic: payments/received, data: { reference: 1001, amount: 40 } }
      - { at: 11m, topic: payments/received, data: { reference: 1002, amount: 7.5 } }
      - { at: 40m, topic: orders/placed, data: { number: 1003, amount: 12 } }
    matches:
      - { at: 32m, key: "1002", fields: { due: 75 } }
