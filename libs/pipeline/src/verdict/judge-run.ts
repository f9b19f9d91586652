import { pipelineConfigOf, type Config } from '#config';
import { compareNodes, Lineage, traceRun, type NodeComparison, type Trace, type Traceable } from '#causes';
import { compareProfiles, withProfileProblems } from '#profile';
import {
  isReplaced,
  judgeError,
  judgeNode,
  judgeRemoval,
  judgeUsual,
  observationOf,
  outcomeOf,
  raisedOf,
  type Evidence,
  type Inputs,
  type Past,
  type Verdict,
} from '#rules';
import { stateOf, type RunRecord, type UnsavedNode } from '#history';
import {
  knownLineage,
  listed,
  subjectOf,
  tableDiffOf,
  worstOf,
  type Finding,
  type NodeDiff,
  type NodeOutcome,
  type NodeState,
  type Observation,
  type RunDiff,
  type TableDiff,
} from '#model';
import { withInlineMetaOf } from '#ingest';
import { summarize } from '#report';
import { sourceOf } from '#sources';
import { maskedIn } from '../masks/mask-node.js';
import { maskFinding } from '../masks/mask-report.js';
import { keyOfNode } from '../names/node-key.js';
import { withAcceptedLessons, withAcceptedRule } from './accepted-findings.js';
import type { CheckedNode } from './compared.js';
import { editOf, withoutRestated } from './edits.js';
import { inputsOf, marksAbove, mirrorsAfter, type Linked } from './inputs.js';
import { checksNotRun, judgeChecks } from './judge-checks.js';
import { lostColumnsOf, withUnknownColumns } from './named-columns.js';
import { usualStates } from './past.js';
import { levelsOf } from '../intake/node-settings.js';
import { isResting } from '../watched/resting.js';

export interface Judgement extends Trace {
  /** By the names of the run's nodes. */
  outcomes: Map<string, NodeOutcome>;
  /** Whether the measure, the check or the segments that a finding is about could not be measured in this run. */
  isUnjudged: (finding: Finding) => boolean;
}

/** Applies the rules to each node, and traces what they find through the lineage. */
export function judgeRun(config: Config, checked: readonly CheckedNode[], earlier: Iterable<UnsavedNode>): Judgement {
  const referenceOf = ({ pipeline, runId }: UnsavedNode): RunDiff['run'] => ({ pipeline, id: runId });
  const linked = checked.map((node) => {
    const { record, before } = node;
    const lostColumns = lostColumnsOf(node);
    const { change, proof } = record;
    const lineage = knownLineage(record.lineage);
    const key = keyOfNode(record, node.table);
    const diff: NodeComparison = {
      ...compareNodes({
        before: before && withInlineMetaOf(record.node, before.node),
        after: record.node,
        baseline: before && referenceOf(before),
        table: tableWithMistakes(config, node, lostColumns),
      }),
      ...(before && before.node.name !== record.name && { renamedFrom: before.node.name }),
      ...(key && { key }),
      ...(isResting(record) && { resting: true as const }),
      ...(lineage && { lineage: { ...lineage, hash: undefined } }),
      ...(proof && Object.keys(proof).length > 0 && { proof }),
      turnsOver: !!change && (change.slid || isReplaced(change)),
    };
    const link: Linked = { name: record.name, dependsOn: diff.dependsOn, record, diff, edit: editOf(node, diff) };
    return Object.assign(link, { node, lostColumns });
  });
  const lineage = new Lineage(linked);
  const outcomes = new Map<string, NodeOutcome>();
  const observations: Traceable[] = [];
  const errors: Observation[] = [];
  for (const link of lineage.inOrder()) {
    const { name, record, node, diff, lostColumns } = link;
    const last = node.habits?.last.outcome ?? null;
    link.marks = marksAbove(lineage, link);
    link.judged = judgeChecked(config, node, diff, inputsOf(lineage, link, last));
    const { verdicts, outcome } = link.judged;
    outcomes.set(name, { ...outcome, lostColumns, mirrors: mirrorsAfter(lineage, link, last, verdicts) });
    observations.push(...withoutRestated(verdicts, diff).map(observationOf));
    const levels = levelsOf(config, record);
    const isReadable = !record.error || record.error.code === 'invalid_settings';
    if (diff.table?.error) errors.push(...judgeError(name, diff.table.error, isReadable, levels));
  }
  const present = new Set(checked.map(({ record }) => record.name));
  const gone = [...earlier].filter(({ name }) => !present.has(name));
  const removed = gone.map((node) => {
    const table = node.snapshot && tableDiffOf({ name: node.name, status: 'leftOnly', left: node.snapshot.side });
    return compareNodes({ before: node.node, after: null, baseline: referenceOf(node), table });
  });
  const losses = gone
    .filter(({ outcome }) => !outcome?.acceptedFindings?.some(({ rule }) => rule === 'nodeRemoved'))
    .flatMap((record) => lossOf(config, record));
  const trace = traceRun([...linked.map(({ diff }) => diff), ...removed], observations);
  // No change above a table explains why it is gone or cannot be read, and that explains nothing below it.
  const untraced = [...losses, ...errors].map((observation) => ({ ...observation, source: observation.node }));
  return {
    ...trace,
    observations: [...trace.observations, ...untraced],
    outcomes,
    isUnjudged: unjudgedIn(
      config,
      checked.map(({ record }) => record),
    ),
  };
}

function lossOf(config: Config, record: UnsavedNode): Observation[] {
  const { table, watch } = record.node;
  const losses = judgeRemoval(record.name, levelsOf(config, record));
  const message = `its table ${table} is gone, or "tables" no longer matches it`;
  return watch?.pattern ? losses.map((loss) => ({ ...loss, message })) : losses;
}

function tableWithMistakes(config: Config, node: CheckedNode, lostColumns: string[]): TableDiff | null {
  const { record, table, isCurrent } = node;
  if (!table || !record.snapshot) return table;
  const measured = withProfileProblems(table, record.snapshot.profile, lostColumns);
  return isCurrent ? withUnknownColumns(config, node, measured, lostColumns) : measured;
}

function unjudgedIn(config: Config, run: readonly UnsavedNode[]): Judgement['isUnjudged'] {
  const notRun = checksNotRun(config, run);
  const unmeasured = new Map(run.map(({ name, snapshot }) => [name, snapshot?.profile.unmeasured ?? []]));
  return ({ node, rule, segment }) =>
    notRun.includes(rule) ||
    !!unmeasured.get(node)?.some(({ setting }) => setting === rule || (setting === 'by' && segment !== undefined));
}

/** Without what the config or other nodes can change while the table stays as it is. */
function tableAlone<State extends NodeState>(state: State | null | undefined): State | null {
  if (!state?.profile) return state ?? null;
  const { rows, repeatedKeys, columns } = state.profile;
  return { ...state, profile: { rows, repeatedKeys, columns } };
}

function judgeChecked(
  config: Config,
  { record, before: baseline, table, past, habits }: CheckedNode,
  diff: Evidence['diff'],
  inputs: Inputs | undefined,
): { verdicts: Verdict[]; outcome: NodeOutcome } {
  const { key = [], exclude = [] } = record.settings;
  const restated = record.snapshot?.profile.restated;
  const before = baseline && {
    ...stateOf(baseline),
    uuid: baseline.uuid,
    ...(restated?.uuid === baseline.uuid && restated),
  };
  const state = table?.status === 'error' ? { ...stateOf(record), profile: null } : stateOf(record);
  const outcome = outcomeOf({ before, preceding: tableAlone(past?.preceding), after: tableAlone(state)!, table });
  const isScheduled = pipelineConfigOf(config, record.pipeline)?.schedule !== undefined;
  const earlier = usualStates(past, before);
  const hasInferredTypes = record.pin !== null && sourceOf(record.pin).types === 'inferred';
  const { change } = record;
  const onlyGained = change ? change.removed.rows + change.changed.rows === 0 : undefined;
  const after = { ...state, outcome: { ...outcome, onlyGained } };
  const last = habits && (restated?.uuid === habits.last.uuid ? restated : habits.last.snapshot)?.profile;
  const own = { node: record.name, key, exclude, inputs };
  const given = habits &&
    change &&
    last &&
    state.profile && { ...habits, ...own, change, before: last, after: state.profile };
  const evidence = {
    before,
    after,
    diff,
    key,
    exclude,
    earlier,
    isScheduled,
    hasInferredTypes,
    isModelled: Boolean(given),
    lastColumns: last?.columns.map(({ name }) => name),
  };
  const levels = levelsOf(config, record);
  const accepted = past?.accepted ?? [];
  const byRules = accepted.reduce(
    (found, { finding, record: then }) =>
      withAcceptedRule(
        found,
        finding,
        judgeNode(evidenceSince(then, record, evidence), levels, past && pastSince(then, past)),
      ),
    judgeNode(evidence, levels, past),
  );
  const ruled = [...byRules, ...judgeChecks(config, record)];
  // A fault that only a rule of the config found is mended by taking back what the baseline never had.
  const isMending = habits?.last.standing === 'failing' && habits.faults.length === 0 && worstOf(ruled) !== 'fail';
  const isCountTold = ruled.some(({ rule, segment }) => rule === 'rowCount' && !segment);
  const sinceSound = (isMending && table?.rows) || undefined;
  const { verdicts: unusual, ...standing } = given
    ? withAcceptedLessons(given.past, (isAccepted) => {
        const changes = given.past.map((one) =>
          isAccepted(one.outcome, one.change.at) ? { ...one, accepted: true } : one,
        );
        const states = past?.states.map((one) =>
          isAccepted(one.outcome, one.startedAt) ? { ...one, accepted: true } : one,
        );
        const judged = { ...given, past: changes, sinceSound, isCountTold };
        return judgeUsual(judged, evidence, levels, past && states && { ...past, states }, habits.segmentFaults);
      })
    : { verdicts: [], faults: habits && [...habits.faults] };
  // What a rule of the config has said, or a change of a column's type, the model need not say again.
  const isTold = (verdict: Verdict): boolean =>
    ruled.some(
      (other) =>
        subjectOf(other) === subjectOf(verdict) ||
        (other.rule === 'columnRetyped' && other.column === verdict.column && other.severity === 'fail'),
    );
  // A stored change, or a fault that still stands, may be older than a mask.
  const masks = new Map([[record.name, maskedIn(record)]]);
  const untold = unusual.filter((verdict) => !isTold(verdict));
  const verdicts = [...ruled, ...untold.map((verdict) => maskFinding(verdict, masks))];
  const raised = verdicts.map(raisedOf);
  const remembered = accepted.length > 0 && { acceptedFindings: accepted.map(({ finding }) => finding) };
  return { verdicts, outcome: { ...after.outcome, ...standing, raised, ...remembered } };
}

/** As if the run of `then` had been accepted. */
function pastSince({ startedAt }: UnsavedNode, { preceding, open, states }: Past): Past {
  return {
    open,
    preceding: preceding?.startedAt === startedAt ? null : preceding,
    states: states.map((state) => (state.startedAt === startedAt ? { ...state, accepted: true } : state)),
  };
}

/** As if `then` were the baseline. It comes from the profiles, and its rows are those that this run changed. */
function evidenceSince(then: UnsavedNode, { name, node, snapshot, change }: UnsavedNode, evidence: Evidence): Evidence {
  const { after, exclude } = evidence;
  const table =
    then.snapshot && snapshot ? compareProfiles(name, then.snapshot, snapshot, { exclude: [...exclude] }) : null;
  const rows = change ? { changed: change.changed.rows, removed: change.removed.rows } : null;
  return {
    ...evidence,
    before: stateOf(then),
    after: { ...after, outcome: after.outcome && { ...after.outcome, rows, baseline: then.uuid } },
    diff: compareNodes({ before: then.node, after: node, baseline: null, table }),
  };
}

export interface RunVerdict extends Omit<Trace, 'observations' | 'questions'> {
  findings: Finding[];
  late?: boolean;
}

export function runDiffOf(run: RunRecord, baseline: RunRecord | null, verdict: RunVerdict): RunDiff {
  const { nodes, sources, impacted, stale, findings, late = false } = verdict;
  const facts = {
    run: { pipeline: run.pipeline, id: run.id },
    baseline: baseline && { pipeline: baseline.pipeline, id: baseline.id },
    environment: run.environment,
    startedAt: run.startedAt,
    late,
    sources,
    impacted,
    stale,
    commit: { before: baseline?.gitCommit ?? null, after: run.gitCommit },
    nodes,
    findings,
  };
  const mistaken = nodes.filter(({ table }) => table?.error && table.status !== 'error').map(({ name }) => name);
  const mistakes = mistaken.length > 0 ? ` Some settings could not be applied to ${listed(mistaken)}.` : '';
  const hasError = mistaken.length > 0 || nodes.some(({ table }) => table?.status === 'error');
  const status = hasError ? 'error' : (worstOf(findings) ?? 'ok');
  return {
    reportVersion: 1,
    status,
    summary: summarize(facts) + mistakes,
    ...facts,
    nodes: nodes.map(withErrorStatus),
  };
}

/** The rules and the trace need to know whether such a table changed. A report says `error` wherever it has one. */
function withErrorStatus(node: NodeDiff): NodeDiff {
  return node.table?.error ? { ...node, table: { ...node.table, status: 'error' } } : node;
}
