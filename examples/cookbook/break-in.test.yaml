# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: A break-in
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: auth/failed, data: { ip: 203.0.113.7, user: root } }
      - { at: 1m, topic: auth/failed, data: { ip: 203.0.113.7, user: admin } }
      - { at: 2m, topic: auth/failed, data: { ip: 203.0.113.7, user: admin } }
      - { at: 3m, topic: auth/accepted, data: { ip: 198.51.100.4, user: user-17 } }
      - { at: 4m, topic: auth/accepted, data: { ip: 203.0.113.7, user: admin } }
    matches:
      - { at: 4m, key: 203.0.113.7, fields: { user: admin, tries: 3 } }
