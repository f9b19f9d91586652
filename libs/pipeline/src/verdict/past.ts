import { isDeepStrictEqual } from 'node:util';
import { nodeConfigOf, type Config } from '#config';
import { learnsLevels, lessonsWanted, type Case, type Past, type PastChange } from '#rules';
import {
  changesBefore,
  earlierNode,
  findNode,
  findRun,
  isAcceptedSince,
  pastStates,
  reportOf,
  snapshotsBefore,
  stateOf,
  unmendedFindings,
} from '#history';
import type { Db, FindingRecord, NodeRecord, Unsaved, UnsavedNode } from '#history';
import type { AcceptedFinding, Change, Fault, Finding, NodeOutcome, NodeState, TableDiff } from '#model';
import { asNamedIn, pastWithColumnsOf, withColumnsOf } from '../names/current-names.js';
import { isSameSubject } from './accepted-findings.js';
import { levelsOf } from '../intake/node-settings.js';

/** A week of daily runs before the baseline, and a few to spare for faults. */
const USUAL_STATES = 7;
const RECENT_STATES = 12;

interface ComparedNode {
  record: UnsavedNode;
  before: NodeRecord;
  table: TableDiff | null;
}

export interface NodePast extends Past {
  /** The findings that were accepted since its baseline, each with the node as it was then. */
  accepted?: { finding: AcceptedFinding; record: NodeRecord }[];
}

/** What the rules need of a node's history. `open` is null for a run that arrived late, which only learns from it. */
export async function pastOf(
  db: Db,
  config: Config,
  { record, before, table }: ComparedNode,
  open: Unsaved<FindingRecord>[] | null,
): Promise<NodePast> {
  const { pipeline, name } = record;
  const isLearning = learnsLevels(levelsOf(config, record)) || nodeConfigOf(config, pipeline, name).by;
  const wanted = isLearning || table?.status === 'different' || !before.outcome?.lostColumns;
  // Without `auto` or segments, only the runs up to the baseline count, however long a fault has stood since.
  const states = wanted
    ? await pastStates(db, isLearning ? record : before, isLearning ? undefined : RECENT_STATES)
    : [];
  if (open === null) return { preceding: null, open: [], states };
  const last = await earlierNode(db, record, ['good', 'doubtful', 'failing']);
  const preceding = last && last.uuid !== before.uuid ? last : null;
  // A fault does not end because its node missed a run, or because a milder run before it was accepted.
  const unmended = preceding?.standing === 'failing' ? await unmendedFindings(db, record, preceding.runId) : [];
  const marks = preceding?.outcome?.acceptedFindings?.filter(({ startedAt }) => startedAt > before.startedAt) ?? [];
  const accepted = [];
  for (const finding of marks.filter((one) => marks.findLast((other) => isSameSubject(one, other)) === one)) {
    const then = await findNode(db, finding.uuid);
    if (then) accepted.push({ finding, record: asNamedIn(record, then) });
  }
  const lasting = unmended.filter(({ finding }) => !marks.some((one) => isSameSubject(one, finding)));
  const own = [...open, ...lasting].filter(({ node }) => node === record.name);
  const inherited = preceding?.standing === 'failing' && own.length === 0 ? await neverOpened(db, preceding) : [];
  return {
    preceding: preceding && stateOf(preceding),
    open: [...own, ...inherited].map(({ finding, runs }) => ({ ...finding, runs })),
    states,
    accepted,
  };
}

/** What the model needs of a node's history. */
export interface Habits extends Pick<Case, 'past' | 'faults'>, Pick<NodeOutcome, 'segmentFaults'> {
  /** The node in the run that its change starts from. */
  last: UnsavedNode;
}

/** `last` is by default the node in the run before. A late run inherits no fault, as it can close none. */
export async function habitsOf(
  db: Db,
  record: UnsavedNode,
  isLate: boolean,
  given?: NodeRecord,
): Promise<Habits | undefined> {
  const { change } = record;
  const stored = given ?? (change && (await snapshotsBefore(db, record, 1))[0]);
  if (!change || !stored) return undefined;
  const last = withColumnsOf(change, asNamedIn(record, stored));
  const gapMs = Date.parse(change.at) - Date.parse(change.since);
  const changes = await changesBefore(db, { ...last, runPk: last.runPk + 1 }, lessonsWanted(gapMs));
  const past = pairedAlike(change, pastWithColumnsOf(change, changes));
  const unaccepted = async (faults: readonly Fault[] = []): Promise<Fault[]> => {
    const found = [];
    for (const fault of isLate || last.outcome?.isAccepted ? [] : faults)
      if (!(await isAcceptedSince(db, record, fault.at))) found.push(fault);
    return found;
  };
  const segmentFaults: Habits['segmentFaults'] = {};
  for (const [segment, faults] of Object.entries(last.outcome?.segmentFaults ?? {}))
    segmentFaults[segment] = await unaccepted(faults);
  return { last, past, faults: await unaccepted(last.outcome?.faults), segmentFaults };
}

/** With no key, a total that moved is one row gone and one come. Such changes teach nothing of those that pair the two. */
function pairedAlike(change: Change, past: PastChange[]): PastChange[] {
  const isAlike = (one: Change): boolean => isDeepStrictEqual(one.groupedBy, change.groupedBy) || one.rowsBefore === 0;
  const misleads = ({ change: one }: PastChange): boolean => !isAlike(one) && one.removed.rows + one.changed.rows > 0;
  return past.some(misleads) ? past.filter((one) => isAlike(one.change)) : past;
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
