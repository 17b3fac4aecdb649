# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: Password spraying
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: auth/failed, data: { ip: 203.0.113.7, user: user-1 } }
      - { at: 1m, topic: auth/failed, data: { ip: 203.0.113.7, user: user-1 } }
      - { at: 2m, topic: auth/failed, data: { ip: 203.0.113.7, user: user-2 } }
      - { at: 3m, topic: auth/failed, data: { ip: 203.0.113.7, user: user-3 } }
      - { at: 4m, topic: auth/failed, data: { ip: 203.0.113.7, user: user-4 } }
    matches:
      - { at: 3m, key: 203.0.113.7, fields: { users: [ user-1, user-2, user-3 ] } }
