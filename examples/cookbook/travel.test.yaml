# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: Impossible travel
    start: 2026-01-05T08:00:00.000Z
    events:
      - { at: 0s, topic: auth/accepted, data: { user: user-17, lat: 51.5074, lon: -0.1278 } }
      - { at: 3h, topic: auth/accepted, data: { user: user-17, lat: 48.8566, lon: 2.3522 } }
      - { at: 4h, topic: auth/accepted, data: { user: user-17, lat: 40.7128, lon: -74.006 } }
    matches:
      - { at: 4h, key: user-17, fields: { km: 5837 } }
