# For promtool. Each fault raises its alert, and a broker that only works raises none.
rule_files: [../../packaging/monitoring/rules.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="tocsin"}', values: 1+0x60 }
      - { series: tocsin_store_failing, values: 0+0x60 }
      - { series: tocsin_cluster_nats_connected, values: 1+0x60 }
      - { series: tocsin_unsent_total, values: 3+0x60 }
      - { series: tocsin_rejected_total, values: 0+0x40 1+0x20 }
      - { series: 'tocsin_sends_total{channel="sms",outcome="failed"}', values: 0+1x60 }
      - { series: 'tocsin_sends_total{channel="sms",outcome="sent"}', values: 0+9x60 }
    promql_expr_test:
      - { expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 1h, exp_samples: [] }
  - interval: 1m
    input_series:
      - { series: tocsin_store_failing, values: 1+0x60 }
      - { series: tocsin_cluster_nats_connected, values: 0+0x60 }
      - { series: tocsin_unsent_total, values: 0+1x60 }
      - { series: tocsin_rejected_total, values: 0+1x60 }
      - { series: tocsin_actions_dropped_total, values: 0+1x60 }
      - { series: tocsin_history_skipped_total, values: 0+1x60 }
      - { series: 'tocsin_subscription_dropped_keys_total{subscription="hot"}', values: 0+1x60 }
      - { series: 'tocsin_sends_total{channel="sms",outcome="failed"}', values: 0+1x60 }
      - { series: 'tocsin_sends_total{channel="sms",outcome="sent"}', values: 5+0x60 }
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 1h
        exp_samples: [{ labels: '{}', value: 9 }]
