# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: A price that moves, once a day
    start: 2026-01-05T01:00:00.000Z
    events:
      - { at: 0s, topic: stocks/quote, data: { symbol: ACME, open: 100, price: 103 } }
      - { at: 1h, topic: stocks/quote, data: { symbol: ACME, open: 100, price: 94.5 } }
      - { at: 2h, topic: stocks/quote, data: { symbol: ACME, open: 100, price: 92 } }
      - { at: 1d, topic: stocks/quote, data: { symbol: ACME, open: 92, price: 98 } }
    matches:
      - { at: 1h, key: ACME, fields: { percent: -5.5 } }
      - { at: 1d, key: ACME, fields: { percent: 6.5 } }
