import pTimeout from 'p-timeout';
import {
  latestNodes,
  oldestOutboxMessage,
  openFindingsByRule,
  pendingRunCounts,
  recentRunStates,
  type Db,
} from '#history';
import { processMetrics, RECENT_RUNS, stateMetrics, type HistoryState } from '#metrics';
import { may, messageOf, TOPICS, type Caller } from '#model';
import type { Runtime } from '#pipeline';
import type { Settings } from './settings.js';

// Well inside the 10 s that Prometheus gives a scrape by default.
const SOURCE_TIMEOUT_MS = 3000;

/** This process's metrics and, from the API, the state that all processes share. A source that is away is left out. */
export async function scrape(runtime: Runtime, { api, maxMetricNodes }: Settings, caller: Caller): Promise<string> {
  const { subscribed } = runtime.events;
  const has = { api, worker: subscribed.has(TOPICS.diffs), alerter: subscribed.has(TOPICS.findings) };
  const roles = Object.entries(has).flatMap(([role, held]) => (held ? [role] : []));
  const own = `${await runtime.metrics.registry.metrics()}\n${await processMetrics(roles, runtime.events.stalled())}`;
  if (!api) return own;
  const orNull = <T>(source: string, reading: Promise<T>): Promise<T | null> =>
    pTimeout(reading, { milliseconds: SOURCE_TIMEOUT_MS }).catch((error: unknown) => {
      runtime.logger.warn({ source, reason: messageOf(error) }, 'A scrape lacks the metrics of one source');
      return null;
    });
  const [history, lag] = await Promise.all([
    orNull(
      'history',
      runtime.history.read((db) => historyState(db, caller)),
    ),
    orNull('events', runtime.events.lag(runtime.deployment.lineageTopic)),
  ]);
  return `${own}\n${await stateMetrics({ history, lag }, maxMetricNodes, new Date())}`;
}

async function historyState(db: Db, caller: Caller): Promise<HistoryState> {
  const covered = <Row extends { pipeline: string }>(rows: Row[]): Row[] => {
    const names = [...new Set(rows.map(({ pipeline }) => pipeline))];
    const shown = new Set(names.filter((name) => may(caller, 'metrics', name)));
    return rows.filter(({ pipeline }) => shown.has(pipeline));
  };
  return {
    nodes: covered(await latestNodes(db)),
    openFindings: covered(await openFindingsByRule(db)),
    recentRuns: covered(await recentRunStates(db, RECENT_RUNS)),
    pendingRuns: covered(await pendingRunCounts(db)),
    oldestMessageAt: await oldestOutboxMessage(db),
  };
}
