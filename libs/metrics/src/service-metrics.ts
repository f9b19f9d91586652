import { Counter, Gauge, Histogram, Registry } from 'prom-client';

/** What one process counts of its own work. Every label has a small, fixed set of values. */
export class ServiceMetrics {
  readonly registry = new Registry();

  readonly requestSeconds = new Histogram({
    name: 'driftline_http_request_duration_seconds',
    help: 'How long the API took to answer, by route pattern.',
    labelNames: ['method', 'route', 'status'] as const,
    registers: [this.registry],
  });

  readonly taskSeconds = new Histogram({
    name: 'driftline_task_duration_seconds',
    help: "How long a worker took over one table's task.",
    labelNames: ['kind'] as const,
    buckets: [0.05, 0.25, 1, 5, 15, 60, 300, 900, 3600],
    registers: [this.registry],
  });

  readonly configRefused = new Gauge({
    name: 'driftline_config_refused',
    help: '1 while this process refuses the config that its files hold, and runs on an earlier one.',
    registers: [this.registry],
  });

  readonly deliveries = new Counter({
    name: 'driftline_alert_deliveries_total',
    help: 'Alerts that a channel accepted.',
    labelNames: ['channel'] as const,
    registers: [this.registry],
  });

  readonly deliveryFailures = new Counter({
    name: 'driftline_alert_delivery_failures_total',
    help: 'Attempts to deliver an alert that failed.',
    labelNames: ['channel'] as const,
    registers: [this.registry],
  });
}
