# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: A missed heartbeat
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: devices/pump-1/beat }
      - { at: 1m, topic: devices/pump-2/beat }
      - { at: 2m, topic: devices/pump-1/beat }
      - { at: 4m, topic: devices/pump-1/beat }
    matches:
      - { at: 3m, key: pump-3 }
      - { at: 4m, key: pump-2 }
