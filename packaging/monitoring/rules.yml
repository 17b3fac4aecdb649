# Prometheus's alert rules for Tocsin's own /metrics. They expect the scrape job to be named tocsin.
# Send these alerts by a way that does not go through Tocsin.
groups:
  - name: tocsin
    rules:
      - alert: TocsinDown
        expr: up{job="tocsin"} == 0 or absent(up{job="tocsin"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Tocsin does not answer, so it tells nobody of anything
      - alert: TocsinDiskRefusesWrites
        expr: tocsin_store_failing == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The disk of {{ $labels.instance }} refuses writes, so durable events are turned away
      - alert: TocsinNotificationsGivenUp
        expr: increase(tocsin_unsent_total[15m]) > 0 or increase(tocsin_outbox_dropped_total[15m]) > 0
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} has given up notifications. See its dead letters'
      - alert: TocsinChannelFailing
        expr: >-
          sum without (outcome) (increase(tocsin_sends_total{outcome!="sent"}[15m])) > 0
          unless sum without (outcome) (increase(tocsin_sends_total{outcome="sent"}[15m])) > 0
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: Every send on the channel {{ $labels.channel }} fails
      - alert: TocsinActionsFailing
        expr: increase(tocsin_actions_failed_total[15m]) > 0 or increase(tocsin_actions_dropped_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} has given up actions'
      - alert: TocsinSubscriptionAtCap
        expr: >-
          increase(tocsin_subscription_dropped_occurrences_total[15m]) > 0
          or increase(tocsin_subscription_dropped_keys_total[15m]) > 0
          or increase(tocsin_subscription_dropped_events_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: The subscription {{ $labels.subscription }} is at a cap, and may miss matches
      - alert: TocsinEventsDropped
        expr: >-
          increase(tocsin_dropped_by_queues_total[15m]) > 0
          or increase(tocsin_slow_client_drops_total[15m]) > 0
          or increase(tocsin_history_skipped_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} drops events, since a receiver or its disk is too slow'
      - alert: TocsinEventsRejected
        expr: rate(tocsin_rejected_total[5m]) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} keeps rejecting events. Its console gives the reasons'
      - alert: TocsinNodeCutOff
        expr: tocsin_cluster_nats_connected == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} cannot reach its cluster'
