# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: A fault bit in an encoded payload
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: lora/up, data: { device: valve-1, payload: eyJzdGF0dXMiOjV9 } }
      - { at: 1m, topic: lora/up, data: { device: valve-2, payload: eyJzdGF0dXMiOjEyfQ== } }
    matches:
      - { at: 1m, key: valve-2 }
