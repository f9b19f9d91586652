# Every API process exports the same state, so it is aggregated with `max`. What each process counts of its own work is
# summed. `namespace` keeps deployments on one cluster apart, and is empty elsewhere.
groups:
  # These outlast a restart of the API, during which their series are away.
  - name: driftline-data
    rules:
      - alert: DriftlineSchemaDrift
        expr: >-
          max by (namespace, pipeline, environment, node, rule, severity)
          (driftline_open_findings_by_rule{rule=~"column(Added|Removed|Renamed|Retyped)"}) > 0
        keep_firing_for: 5m
        annotations:
          summary: 'The schema of {{ $labels.node }} in {{ $labels.pipeline }} changed: {{ $labels.rule }}.'
          description: 'GET /v1/findings?status=open names the columns. If the change is meant, run `driftline accept`.'

      - alert: DriftlineFailingFindings
        expr: >-
          sum by (namespace, pipeline, environment) (
            max by (namespace, pipeline, environment, node, rule)
            (driftline_open_findings_by_rule{severity="fail", rule!~"column(Added|Removed|Renamed|Retyped)"})
          ) > 0
        keep_firing_for: 5m
        labels: { severity: fail }
        annotations:
          summary: 'Failing findings in {{ $labels.pipeline }}: {{ $value }}.'
          description: 'GET /v1/incidents?status=open names the cause.'

      - alert: DriftlineRunNotChecked
        expr: max by (namespace, pipeline, environment) (driftline_pipeline_status{status="error"}) > 0
        keep_firing_for: 5m
        labels: { severity: warn }
        annotations:
          summary: 'The latest run of {{ $labels.pipeline }} could not be checked in full.'
          description: 'Its report names the tables and the reasons.'

      # Quiet for twice its longest recent gap, and for over 26 hours. A week later it counts as retired.
      - alert: DriftlinePipelineStopped
        expr: >-
          time() - max by (namespace, pipeline, environment) (driftline_pipeline_last_run_timestamp_seconds)
          - clamp_min(2 * max by (namespace, pipeline, environment) (driftline_pipeline_longest_gap_seconds), 26 * 3600)
          > 0 < 7 * 86400
        for: 5m
        keep_firing_for: 5m
        labels: { severity: warn }
        annotations:
          summary: '{{ $labels.pipeline }} has stopped running.'
          description: >-
            It has been quiet for twice its longest recent gap, and for over 26 hours. Check its scheduler, and the step
            that sends its runs to Driftline.

  - name: driftline-service
    rules:
      - alert: DriftlineRoleDown
        expr: >-
          absent(driftline_role_up{role="api"})
          or absent(driftline_role_up{role="worker"})
          or absent(driftline_role_up{role="alerter"})
        for: 5m
        labels: { severity: fail }
        annotations:
          summary: 'No Driftline {{ $labels.role }} is up.'
          description: 'Check its processes, and that Prometheus can scrape them: each needs --port and a metrics token.'

      - alert: DriftlineSourceDown
        expr: max by (namespace, source) (driftline_source_up) == 0
        for: 5m
        labels: { severity: fail }
        annotations:
          summary: 'No API process can read the {{ $labels.source }}.'
          description: 'Check the database and Kafka. Alerts that need this source cannot fire meanwhile.'

      - alert: DriftlineConfigRefused
        expr: max by (namespace) (driftline_config_refused) > 0
        for: 5m
        labels: { severity: warn }
        annotations:
          summary: 'Driftline refuses its changed config, and runs on the earlier one.'
          description: 'GET /v1/config and the log name the file and the line. A process that restarts cannot start on it.'

      - alert: DriftlineQueueLag
        expr: max by (namespace, topic) (driftline_queue_lag_messages) > 100
        for: 15m
        labels: { severity: warn }
        annotations:
          summary: '{{ $value }} messages wait in {{ $labels.topic }}.'
          description: 'Add workers, or look in their logs for a message that keeps failing.'

      - alert: DriftlineConsumerStalled
        expr: max by (namespace, topic) (driftline_consumer_stalled) > 0
        for: 5m
        labels: { severity: fail }
        annotations:
          summary: 'Reading has stalled in {{ $labels.topic }}.'
          description: 'The logs of the workers or the alerter give the reason.'

      - alert: DriftlineOutboxStuck
        expr: max by (namespace) (driftline_outbox_age_seconds) > 900
        for: 5m
        labels: { severity: warn }
        annotations:
          summary: 'A message has been in the outbox for {{ $value | humanizeDuration }}.'
          description: 'Events and tasks wait there to be sent. With Kafka, check the brokers. Without it, check the workers and the alerter.'

      # Retries are up to 5 minutes apart. One failure leaves the window before the alert fires.
      - alert: DriftlineDeliveryFailing
        expr: sum by (namespace, channel) (increase(driftline_alert_delivery_failures_total[10m])) > 0
        for: 15m
        labels: { severity: fail }
        annotations:
          summary: 'Deliveries to {{ $labels.channel }} keep failing.'
          description: "The alerter's log has the route and its answer."

      - alert: DriftlineNodesOmitted
        expr: max by (namespace) (driftline_omitted_nodes) > 0
        for: 15m
        labels: { severity: warn }
        annotations:
          summary: '{{ $value }} nodes have no metrics, and so raise no alerts here.'
          description: 'Raise DRIFTLINE_MAX_METRIC_NODES.'
