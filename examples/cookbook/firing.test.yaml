# yaml-language-server: $schema=../../docs/reference/tests.schema.json
# The events are made up.
tests:
  - name: Several alerts in one body
    start: 2026-01-05T10:00:00.000Z
    events:
      - { at: 0s, topic: alertmanager, data: { status: firing, alerts: [ { status: firing, labels: { alertname: Down, instance: web-1 } }, { status: firing, labels: { alertname: Down, instance: web-2 } } ] } }
      - { at: 5m, topic: alertmanager, data: { status: firing, alerts: [ { status: resolved, labels: { alertname: Down, instance: web-1 } }, { status: firing, labels: { alertname: Down, instance: web-2 } } ] } }
    matches:
      - { at: 0s, key: web-1, fields: { alert: Down } }
      - { at: 0s, key: web-2, fields: { alert: Down } }
      - { at: 5m, key: web-1, cleared: true, fields: { alert: Down } }
