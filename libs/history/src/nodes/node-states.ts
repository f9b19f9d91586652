import type { NodeOutcome, NodeState, PastState } from '#model';
import type { Db } from '../database/database.js';
import { recordsOf, type Named } from './node-names.js';
import type { NodeRecord, Snapshot } from '../records.js';
import { select } from '../database/select.js';

/** Three and a half weeks of hourly runs. A node with a large profile gets fewer, so that memory stays bounded. */
const MOST_STATES = 600;
const LEAST_STATES = 60;
const MOST_BYTES = 32_000_000;

export function stateOf({
  node,
  snapshot,
  startedAt,
  outcome,
}: Pick<NodeRecord, 'node' | 'snapshot' | 'startedAt' | 'outcome'>): NodeState {
  return { node, profile: snapshot?.profile ?? null, startedAt, outcome };
}

/** A node is accepted with its run, or with the last finding that concerns it. */
export const isAccepted = (run: { acceptedAt: string | null }, outcome: NodeOutcome | null): boolean =>
  run.acceptedAt !== null || outcome?.isAccepted === true;

interface StateRow {
  startedAt: string;
  node: string;
  snapshot: string | null;
  outcome: string | null;
  acceptedAt: string | null;
}

/** A node in the latest runs that have a verdict and started no later than its own, oldest first. */
export async function pastStates(
  db: Db,
  record: Pick<NodeRecord, 'pipeline' | 'environment' | 'startedAt' | 'snapshot'> & Named,
  take = statesToLearnFrom(record.snapshot),
): Promise<PastState[]> {
  const { condition, values } = recordsOf(record);
  const rows = await select<StateRow>(
    db,
    `select nodes."startedAt", node, snapshot, outcome, "acceptedAt" from nodes join runs on runs.pk = "runPk"
     where ${condition} and nodes."startedAt" <= :startedAt and standing <> 'none'
     order by nodes."startedAt" desc, "runPk" desc limit :take`,
    { ...values, startedAt: record.startedAt, take },
  );
  return rows.toReversed().map((row) => {
    const [node, snapshot, outcome] = [row.node, row.snapshot, row.outcome].map((text) => JSON.parse(text ?? 'null'));
    return { ...stateOf({ node, snapshot, outcome, startedAt: row.startedAt }), accepted: isAccepted(row, outcome) };
  });
}

function statesToLearnFrom(snapshot: Snapshot | null): number {
  const bytes = JSON.stringify({ ...snapshot, rows: undefined }).length;
  return Math.max(LEAST_STATES, Math.min(MOST_STATES, Math.floor(MOST_BYTES / bytes)));
}
