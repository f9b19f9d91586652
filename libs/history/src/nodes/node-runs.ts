import type { BatchMetric, MeasureMetric, MetricName, NodeChange, Page, PastState, RuleLevel } from '#model';
import type { Db } from '../database/database.js';
import { lastNamed, recordsOf } from './node-names.js';
import { isAccepted, stateOf } from './node-states.js';
import { pageOf, type PageRequest } from '../database/paging.js';
import type { Scope, Snapshot } from '../records.js';
import { runPositionAt } from '../runs/runs.js';
import { allOf, select } from '../database/select.js';

export interface NodeRequest extends Scope {
  node: string;
  column?: string;
  /** The columns that are masked today, whose values older profiles and changes may still hold. */
  mask: readonly string[];
  since?: string;
  until?: string;
}

export type Metric = MetricName | MeasureMetric;

export interface MetricRequest extends NodeRequest {
  metric: Metric | BatchMetric;
  /** The value, or the four hours, that a batch's measure counts. */
  of?: string;
  /** The values of one segment, as a JSON object. */
  segment?: string;
  levels: readonly RuleLevel[];
}

interface NodeRow {
  runId: string;
  runPk: number;
  startedAt: string;
  standing: string;
  node: string;
  snapshot: string | null;
  outcome: string | null;
  change: string | null;
  acceptedAt: string | null;
}

export interface NodeInRun {
  runId: string;
  state: PastState;
  snapshot: Snapshot | null;
  /** Null unless it was asked for. */
  change: NodeChange | null;
  /** Later runs learn from it. */
  isJudged: boolean;
}

/** A node in each run that lists it and in which it does not rest, newest first. */
export async function pageOfRuns(
  db: Db,
  request: NodeRequest,
  { limit, cursor }: PageRequest,
  also?: 'change',
): Promise<Page<NodeInRun>> {
  const { since, until } = request;
  const records = recordsOf(await lastNamed(db, request, request.node));
  const values = { ...records.values, since, until, ...runPositionAt(cursor), take: limit + 1 };
  const period = allOf(values, {
    since: '"startedAt" >= :since',
    until: '"startedAt" < :until',
    pk: '("startedAt", "runPk") < (:startedAt, :pk)',
  });
  const rows = await select<NodeRow>(
    db,
    `select "runId", "runPk", "startedAt", standing, node, snapshot, outcome, ${also ?? 'null'} as change,
       (select "acceptedAt" from runs where runs.pk = "runPk") as "acceptedAt"
     from nodes where ${records.condition} and ${period} and (snapshot is not null or node not like '%"restsOn":%')
     order by "startedAt" desc, "runPk" desc limit :take`,
    values,
  );
  const { items, next } = pageOf(rows, limit, ({ startedAt, runPk }) => [startedAt, runPk]);
  const parsed = items.map((row): NodeInRun => {
    const [node, snapshot, outcome, change] = [row.node, row.snapshot, row.outcome, row.change].map((text) =>
      JSON.parse(text ?? 'null'),
    );
    const state = {
      ...stateOf({ node, snapshot, outcome, startedAt: row.startedAt }),
      accepted: isAccepted(row, outcome),
    };
    return { runId: row.runId, state, snapshot, change, isJudged: row.standing !== 'none' };
  });
  return { items: parsed, next };
}
