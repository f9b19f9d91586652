import { ruleLevelsOf, type Config } from '#config';
import { learns, type Past } from '#rules';
import { earlierNode, findRun, pastStates, reportOf, stateOf, unmendedFindings } from '#history';
import type { Db, FindingRecord, NodeRecord, Unsaved, UnsavedNode } from '#history';
import type { Finding, NodeState, TableDiff } from '#model';

/** A week of daily runs before the baseline, and a few to spare for faults. */
const USUAL_STATES = 7;
const RECENT_STATES = 12;

interface ComparedNode {
  record: UnsavedNode;
  before: NodeRecord;
  table: TableDiff | null;
}

/** What the rules need of a node's history. `open` is null for a run that arrived late, which only learns from it. */
export async function pastOf(
  db: Db,
  config: Config,
  { record, before, table }: ComparedNode,
  open: Unsaved<FindingRecord>[] | null,
): Promise<Past> {
  const isLearning = learns(ruleLevelsOf(config, record.pipeline, record.name));
  const wanted = isLearning || table?.status === 'different' || !before.outcome?.lostColumns;
  // Without `auto`, only the runs up to the baseline count, however long a fault has stood since.
  const states = wanted
    ? await pastStates(db, isLearning ? record : before, isLearning ? undefined : RECENT_STATES)
    : [];
  if (open === null) return { preceding: null, open: [], states };
  const last = await earlierNode(db, record, ['good', 'doubtful', 'failing']);
  const preceding = last && last.uuid !== before.uuid ? last : null;
  // A fault does not end because its node missed a run, or because a milder run before it was accepted.
  const unmended = preceding?.standing === 'failing' ? await unmendedFindings(db, record, preceding.runId) : [];
  const own = [...open, ...unmended].filter(({ node }) => node === record.name);
  const inherited = preceding?.standing === 'failing' && own.length === 0 ? await neverOpened(db, preceding) : [];
  return {
    preceding: preceding && stateOf(preceding),
    open: [...own, ...inherited].map(({ finding, runs }) => ({ ...finding, runs })),
    states,
  };
}

/** A backfilled run opens nothing, and its fault stands all the same. */
async function neverOpened(db: Db, record: NodeRecord): Promise<{ finding: Finding; runs: number }[]> {
  const run = await findRun(db, record, record.runId);
  const findings = (run && (await reportOf(db, run))?.findings) ?? [];
  return findings
    .filter(({ node, incidentId }) => node === record.name && incidentId === null)
    .map((finding) => ({ finding, runs: 1 }));
}

/** The last few states before the baseline in which the node did not fail. */
export function usualStates(past: Past | undefined, baseline: NodeState | null): NodeState[] {
  if (!past || !baseline) return [];
  return past.states
    .filter(({ startedAt }) => startedAt < baseline.startedAt)
    .filter(({ accepted, outcome }) => accepted || !outcome?.raised.some(({ severity }) => severity === 'fail'))
    .slice(-USUAL_STATES);
}
