# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: A price that falls, then rises
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: stocks/quote, data: { symbol: ACME, price: 20 } }
      - { at: 1m, topic: stocks/quote, data: { symbol: ACME, price: 18 } }
      - { at: 2m, topic: stocks/quote, data: { symbol: ACME, price: 17 } }
      - { at: 3m, topic: stocks/quote, data: { symbol: ACME, price: 15 } }
      - { at: 4m, topic: stocks/quote, data: { symbol: ACME, price: 16 } }
      - { at: 5m, topic: stocks/quote, data: { symbol: ACME, price: 19 } }
      - { at: 6m, topic: stocks/quote, data: { symbol: ACME, price: 19 } }
    matches:
      - { at: 6m, key: ACME, fields: { from: 20, low: 15, to: 19 } }
