# For `promtool test rules`. The instances a and b are two API processes.
rule_files: [../../helm/driftline/rules/driftline.yaml]
evaluation_interval: 1m

tests:
  - name: schema drift fires once, outlasts a restart of the API, and is no failing finding besides
    interval: 1m
    input_series:
      - series: 'driftline_open_findings_by_rule{pipeline="shop", node="orders", rule="columnRemoved", severity="fail", instance="a"}'
        values: '1 1 stale _ 1 stale'
      - series: 'driftline_open_findings_by_rule{pipeline="shop", node="orders", rule="columnRemoved", severity="fail", instance="b"}'
        values: '1 1 stale _ 1 stale'
    promql_expr_test:
      - expr: ALERTS{alertname="DriftlineSchemaDrift", alertstate="firing"}
        eval_time: 0m
        exp_samples:
          - labels: 'ALERTS{alertname="DriftlineSchemaDrift", alertstate="firing", pipeline="shop", node="orders", rule="columnRemoved", severity="fail"}'
            value: 1
      - expr: ALERTS{alertname="DriftlineSchemaDrift", alertstate="firing"}
        eval_time: 3m
        exp_samples:
          - labels: 'ALERTS{alertname="DriftlineSchemaDrift", alertstate="firing", pipeline="shop", node="orders", rule="columnRemoved", severity="fail"}'
            value: 1
      - expr: ALERTS{alertname="DriftlineSchemaDrift", alertstate="firing"}
        eval_time: 12m
        exp_samples: []
      - expr: ALERTS{alertname="DriftlineFailingFindings", alertstate="firing"}
        eval_time: 1m
        exp_samples: []

  - name: failing findings are counted once, and warnings are not
    interval: 1m
    input_series:
      - series: 'driftline_open_findings_by_rule{pipeline="shop", node="orders", rule="nullRate", severity="fail", instance="a"}'
        values: '2'
      - series: 'driftline_open_findings_by_rule{pipeline="shop", node="orders", rule="nullRate", severity="fail", instance="b"}'
        values: '2'
      - series: 'driftline_open_findings_by_rule{pipeline="shop", node="users", rule="rowCount", severity="fail", instance="a"}'
        values: '1'
      - series: 'driftline_open_findings_by_rule{pipeline="shop", node="users", rule="rowCount", severity="fail", instance="b"}'
        values: '1'
      - series: 'driftline_open_findings_by_rule{pipeline="blog", node="posts", rule="rowCount", severity="warn", instance="a"}'
        values: '1'
      - series: 'driftline_open_findings_by_rule{pipeline="blog", node="posts", rule="rowCount", severity="warn", instance="b"}'
        values: '1'
    promql_expr_test:
      - expr: ALERTS{alertname="DriftlineFailingFindings", alertstate="firing"}
        eval_time: 0m
        exp_samples:
          - labels: 'ALERTS{alertname="DriftlineFailingFindings", alertstate="firing", pipeline="shop", severity="fail"}'
            value: 1
      - expr: ALERTS{alertname="DriftlineSchemaDrift", alertstate="firing"}
        eval_time: 0m
        exp_samples: []
    alert_rule_test:
      - alertname: DriftlineFailingFindings
        eval_time: 0m
        exp_alerts:
          - exp_labels: { pipeline: shop, severity: fail }
            exp_annotations:
              summary: 'Failing findings in shop: 3.'
              description: 'GET /v1/incidents?status=open names the cause.'

  - name: a run that ended in an error
    interval: 1m
    input_series:
      - series: 'driftline_pipeline_status{pipeline="shop", status="error", instance="a"}'
        values: '0 1'
      - series: 'driftline_pipeline_status{pipeline="shop", status="error", instance="b"}'
        values: '0 1'
    promql_expr_test:
      - expr: ALERTS{alertname="DriftlineRunNotChecked", alertstate="firing"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="DriftlineRunNotChecked", alertstate="firing"}
        eval_time: 1m
        exp_samples:
          - labels: 'ALERTS{alertname="DriftlineRunNotChecked", alertstate="firing", pipeline="shop", severity="warn"}'
            value: 1

  - name: a pipeline has stopped by its own rhythm
    interval: 1m
    input_series:
      - series: 'driftline_pipeline_last_run_timestamp_seconds{pipeline="hourly, overnight"}'
        values: '-72000+0x20'
      - series: 'driftline_pipeline_longest_gap_seconds{pipeline="hourly, overnight"}'
        values: '3600+0x20'
      - series: 'driftline_pipeline_last_run_timestamp_seconds{pipeline="hourly, stopped"}'
        values: '-97200+0x20'
      - series: 'driftline_pipeline_longest_gap_seconds{pipeline="hourly, stopped"}'
        values: '3600+0x20'
      - series: 'driftline_pipeline_last_run_timestamp_seconds{pipeline="daily, late"}'
        values: '-144000+0x20'
      - series: 'driftline_pipeline_longest_gap_seconds{pipeline="daily, late"}'
        values: '86400+0x20'
      - series: 'driftline_pipeline_last_run_timestamp_seconds{pipeline="daily, stopped"}'
        values: '-176400+0x20'
      - series: 'driftline_pipeline_longest_gap_seconds{pipeline="daily, stopped"}'
        values: '86400+0x20'
      - series: 'driftline_pipeline_last_run_timestamp_seconds{pipeline="weekly"}'
        values: '-576000+0x20'
      - series: 'driftline_pipeline_longest_gap_seconds{pipeline="weekly"}'
        values: '604800+0x20'
      - series: 'driftline_pipeline_last_run_timestamp_seconds{pipeline="tried once"}'
        values: '-360000+0x20'
      - series: 'driftline_pipeline_last_run_timestamp_seconds{pipeline="retired"}'
        values: '-864000+0x20'
      - series: 'driftline_pipeline_longest_gap_seconds{pipeline="retired"}'
        values: '86400+0x20'
    promql_expr_test:
      - expr: ALERTS{alertname="DriftlinePipelineStopped", alertstate="firing"}
        eval_time: 10m
        exp_samples:
          - labels: 'ALERTS{alertname="DriftlinePipelineStopped", alertstate="firing", pipeline="hourly, stopped", severity="warn"}'
            value: 1
          - labels: 'ALERTS{alertname="DriftlinePipelineStopped", alertstate="firing", pipeline="daily, stopped", severity="warn"}'
            value: 1

  - name: a role is down when its last process has been gone for five minutes
    interval: 1m
    input_series:
      - series: 'driftline_role_up{role="api", instance="a"}'
        values: '1 stale'
      - series: 'driftline_role_up{role="api", instance="b"}'
        values: '1+0x10'
      - series: 'driftline_role_up{role="worker"}'
        values: '1 stale'
      - series: 'driftline_role_up{role="alerter"}'
        values: '1 stale _ 1+0x7'
    promql_expr_test:
      - expr: ALERTS{alertname="DriftlineRoleDown", alertstate="firing"}
        eval_time: 5m
        exp_samples: []
      - expr: ALERTS{alertname="DriftlineRoleDown", alertstate="firing"}
        eval_time: 7m
        exp_samples:
          - labels: 'ALERTS{alertname="DriftlineRoleDown", alertstate="firing", role="worker", severity="fail"}'
            value: 1

  - name: a source is down when no API process reads it
    interval: 1m
    input_series:
      - series: 'driftline_source_up{source="events", instance="a"}'
        values: '0+0x10'
      - series: 'driftline_source_up{source="events", instance="b"}'
        values: '0+0x10'
      - series: 'driftline_source_up{source="history", instance="a"}'
        values: '0+0x10'
      - series: 'driftline_source_up{source="history", instance="b"}'
        values: '1+0x10'
    promql_expr_test:
      - expr: ALERTS{alertname="DriftlineSourceDown", alertstate="firing"}
        eval_time: 6m
        exp_samples:
          - labels: 'ALERTS{alertname="DriftlineSourceDown", alertstate="firing", source="events", severity="fail"}'
            value: 1

  - name: lag that lasts fires, and neither a burst nor the sum of two processes does
    interval: 1m
    input_series:
      - series: 'driftline_queue_lag_messages{topic="lasting", instance="a"}'
        values: '101+0x20'
      - series: 'driftline_queue_lag_messages{topic="lasting", instance="b"}'
        values: '101+0x20'
      - series: 'driftline_queue_lag_messages{topic="burst", instance="a"}'
        values: '2000-200x10 0+0x10'
      - series: 'driftline_queue_lag_messages{topic="burst", instance="b"}'
        values: '2000-200x10 0+0x10'
      - series: 'driftline_queue_lag_messages{topic="small", instance="a"}'
        values: '60+0x20'
      - series: 'driftline_queue_lag_messages{topic="small", instance="b"}'
        values: '60+0x20'
    promql_expr_test:
      - expr: ALERTS{alertname="DriftlineQueueLag", alertstate="firing"}
        eval_time: 14m
        exp_samples: []
      - expr: ALERTS{alertname="DriftlineQueueLag", alertstate="firing"}
        eval_time: 16m
        exp_samples:
          - labels: 'ALERTS{alertname="DriftlineQueueLag", alertstate="firing", topic="lasting", severity="warn"}'
            value: 1

  - name: a stall that lasts in one process fires
    interval: 1m
    input_series:
      - series: 'driftline_consumer_stalled{topic="lasting", instance="a"}'
        values: '1+0x10'
      - series: 'driftline_consumer_stalled{topic="lasting", instance="b"}'
        values: '0+0x10'
      - series: 'driftline_consumer_stalled{topic="brief", instance="a"}'
        values: '1 1 0+0x8'
    promql_expr_test:
      - expr: ALERTS{alertname="DriftlineConsumerStalled", alertstate="firing"}
        eval_time: 6m
        exp_samples:
          - labels: 'ALERTS{alertname="DriftlineConsumerStalled", alertstate="firing", topic="lasting", severity="fail"}'
            value: 1

  - name: the outbox is stuck
    interval: 1m
    input_series:
      - series: 'driftline_outbox_age_seconds{instance="a"}'
        values: '0+60x30'
      - series: 'driftline_outbox_age_seconds{instance="b"}'
        values: '0+60x30'
    promql_expr_test:
      - expr: ALERTS{alertname="DriftlineOutboxStuck", alertstate="firing"}
        eval_time: 20m
        exp_samples: []
      - expr: ALERTS{alertname="DriftlineOutboxStuck", alertstate="firing"}
        eval_time: 22m
        exp_samples:
          - labels: 'ALERTS{alertname="DriftlineOutboxStuck", alertstate="firing", severity="warn"}'
            value: 1

  - name: failures five minutes apart fire, and a single one does not
    interval: 1m
    input_series:
      - series: 'driftline_alert_delivery_failures_total{channel="slack"}'
        values: '0 1+0x4 2+0x4 3+0x4 4+0x4'
      - series: 'driftline_alert_delivery_failures_total{channel="webhook"}'
        values: '0 1+0x20'
    promql_expr_test:
      - expr: ALERTS{alertname="DriftlineDeliveryFailing", alertstate="firing"}
        eval_time: 18m
        exp_samples:
          - labels: 'ALERTS{alertname="DriftlineDeliveryFailing", alertstate="firing", channel="slack", severity="fail"}'
            value: 1

  - name: nodes are left out
    interval: 1m
    input_series:
      - series: 'driftline_omitted_nodes{instance="a"}'
        values: '3+0x20'
      - series: 'driftline_omitted_nodes{instance="b"}'
        values: '3+0x20'
    promql_expr_test:
      - expr: ALERTS{alertname="DriftlineNodesOmitted", alertstate="firing"}
        eval_time: 16m
        exp_samples:
          - labels: 'ALERTS{alertname="DriftlineNodesOmitted", alertstate="firing", severity="warn"}'
            value: 1

  - name: one process keeps refusing its config, and a slip that is soon mended does not fire
    interval: 1m
    input_series:
      - series: 'driftline_config_refused{instance="a"}'
        values: '0+0x20'
      - series: 'driftline_config_refused{instance="b"}'
        values: '1 1 1 0 1+0x16'
    promql_expr_test:
      - expr: ALERTS{alertname="DriftlineConfigRefused", alertstate="firing"}
        eval_time: 7m
        exp_samples: []
      - expr: ALERTS{alertname="DriftlineConfigRefused", alertstate="firing"}
        eval_time: 10m
        exp_samples:
          - labels: 'ALERTS{alertname="DriftlineConfigRefused", alertstate="firing", severity="warn"}'
            value: 1
