import { Gauge, Registry } from 'prom-client';
import type { NewGauge, PipelineName } from './gauges.js';
import { setPipelines, type PipelineStates } from './pipeline-metrics.js';

interface NodeName extends PipelineName {
  name: string;
}

/** Null is unknown, and has no series. */
interface NodeCounts extends NodeName {
  startedAt: string;
  rows: number | null;
  added: number | null;
  removed: number | null;
  changed: number | null;
}

export interface HistoryState extends PipelineStates {
  nodes: NodeCounts[];
  openFindings: (NodeName & { rule: string; severity: string; findings: number })[];
  oldestMessageAt: string | null;
}

/** What a scrape read. Null is a source that did not answer. */
export interface SharedState {
  history: HistoryState | null;
  lag: { topic: string; messages: number }[] | null;
}

const NODE_LABELS = ['pipeline', 'environment', 'node'];

/**
 * The shared state in Prometheus's text format. Nothing is kept between scrapes, so a restart loses nothing and a
 * removed node leaves no series. Of the nodes, the `maxNodes` that ran last are given, with at most six series each
 * and one for each rule and severity that has an open finding.
 */
export function stateMetrics({ history, lag }: SharedState, maxNodes: number, now: Date): Promise<string> {
  const registry = new Registry();
  const gauge: NewGauge = (name, help, labelNames = []) => new Gauge({ name, help, labelNames, registers: [registry] });

  const up = gauge(
    'driftline_source_up',
    '0 if this scrape could not read the source in time. Its series are then left out.',
    ['source'],
  );
  up.set({ source: 'history' }, Number(history !== null));
  up.set({ source: 'events' }, Number(lag !== null));

  const waiting = gauge('driftline_queue_lag_messages', 'Messages that wait for a worker or the alerter.', ['topic']);
  for (const { topic, messages } of lag ?? []) waiting.set({ topic }, messages);

  if (history !== null) {
    const ageMs = now.getTime() - new Date(history.oldestMessageAt ?? now).getTime();
    gauge('driftline_outbox_age_seconds', 'The age of the oldest event or task that is still in the database.').set(
      Math.max(0, ageMs / 1000),
    );
    setNodes(gauge, history, maxNodes);
    setPipelines(gauge, history, maxNodes);
  }
  return registry.metrics();
}

function setNodes(gauge: NewGauge, { nodes, openFindings }: HistoryState, maxNodes: number): void {
  const rows = gauge('driftline_table_rows', "The rows of a node's table in its last run.", NODE_LABELS);
  const findings = gauge('driftline_open_findings', "A node's open findings.", NODE_LABELS);
  const lastRun = gauge('driftline_last_run_timestamp_seconds', "When a node's last run started.", NODE_LABELS);
  const changed = gauge('driftline_changed_rows', "The rows in which a node's last run differs from its baseline.", [
    ...NODE_LABELS,
    'change',
  ]);
  const byRule = gauge('driftline_open_findings_by_rule', "A node's open findings of one rule and severity.", [
    ...NODE_LABELS,
    'rule',
    'severity',
  ]);
  const omitted = gauge('driftline_omitted_nodes', 'Nodes that have no series, being past DRIFTLINE_MAX_METRIC_NODES.');
  omitted.set(Math.max(0, nodes.length - maxNodes));

  const newestFirst = nodes
    .map((node) => ({ node, key: keyOf(node), startedMs: Date.parse(node.startedAt) }))
    .sort((a, b) => b.startedMs - a.startedMs || (a.key < b.key ? -1 : 1));
  const shown = newestFirst.slice(0, maxNodes);
  for (const { node, startedMs } of shown) {
    const labels = { pipeline: node.pipeline, environment: node.environment, node: node.name };
    findings.set(labels, 0);
    lastRun.set(labels, startedMs / 1000);
    if (node.rows !== null) rows.set(labels, node.rows);
    for (const change of ['added', 'removed', 'changed'] as const)
      if (node[change] !== null) changed.set({ ...labels, change }, node[change]);
  }

  const shownKeys = new Set(shown.map(({ key }) => key));
  for (const open of openFindings.filter((node) => shownKeys.has(keyOf(node)))) {
    const labels = { pipeline: open.pipeline, environment: open.environment, node: open.name };
    findings.inc(labels, open.findings);
    // What follows the dot of `measures.NAME` and `checks.NAME` is the user's, and has no bound.
    byRule.inc({ ...labels, rule: open.rule.split('.')[0]!, severity: open.severity }, open.findings);
  }
}

const keyOf = ({ pipeline, environment, name }: NodeName): string => JSON.stringify([pipeline, environment, name]);
