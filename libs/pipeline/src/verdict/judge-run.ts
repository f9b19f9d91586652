import { pipelineConfigOf, ruleLevelsOf, type Config } from '#config';
import { compareNodes, traceRun, type Trace } from '#causes';
import { withProfileProblems } from '#profile';
import { judgeError, judgeNode, outcomeOf, type Evidence, type Verdict } from '#rules';
import { stateOf, type RunRecord, type UnsavedNode } from '#history';
import {
  ERROR_RULES,
  listed,
  tableDiffOf,
  worstOf,
  type Finding,
  type NodeDiff,
  type NodeOutcome,
  type NodeState,
  type RunDiff,
  type TableDiff,
} from '#model';
import { summarize } from '#report';
import { sourceOf } from '#sources';
import type { CheckedNode } from './compared.js';
import { checksNotRun, judgeChecks } from './judge-checks.js';
import { lostColumnsOf, withUnknownColumns } from './named-columns.js';
import { usualStates } from './past.js';

export interface Judgement extends Trace {
  /** By the names of the run's nodes. */
  outcomes: Map<string, NodeOutcome>;
  /** Whether the measure, the check or the segments that a finding is about could not be measured in this run. */
  isUnjudged: (finding: Finding) => boolean;
}

/** Applies the rules to each node, and traces what they find through the lineage. */
export function judgeRun(config: Config, checked: readonly CheckedNode[], earlier: Iterable<UnsavedNode>): Judgement {
  const referenceOf = ({ pipeline, runId }: UnsavedNode): RunDiff['run'] => ({ pipeline, id: runId });
  const judged = checked.map((node) => {
    const { record, before } = node;
    const lostColumns = lostColumnsOf(node);
    const diff = compareNodes({
      before: before?.node ?? null,
      after: record.node,
      baseline: before && referenceOf(before),
      table: tableWithMistakes(config, node, lostColumns),
    });
    const { verdicts, outcome } = judgeChecked(config, node, diff);
    const levels = ruleLevelsOf(config, record.pipeline, record.name);
    const errors = diff.table?.error ? judgeError(record.name, diff.table.error, !record.error, levels) : [];
    return { name: record.name, diff, verdicts, errors, outcome: { ...outcome, lostColumns } };
  });
  const observations = judged
    .flatMap(({ verdicts }) => verdicts)
    .map((verdict) => {
      const { byChange: _, ...observation } = verdict;
      return observation;
    });
  const present = new Set(checked.map(({ record }) => record.name));
  const removed = [...earlier]
    .filter(({ name }) => !present.has(name))
    .map((gone) => {
      const table = gone.snapshot && tableDiffOf({ name: gone.name, status: 'leftOnly', left: gone.snapshot.side });
      return compareNodes({ before: gone.node, after: null, baseline: referenceOf(gone), table });
    });
  const outcomes = new Map(judged.map(({ name, outcome }) => [name, outcome]));
  const trace = traceRun([...judged.map(({ diff }) => diff), ...removed], observations);
  // No change above a table explains why it cannot be read, and that explains nothing below it.
  const errors = judged.flatMap((node) => node.errors).map((error) => ({ ...error, source: error.node }));
  return {
    ...trace,
    observations: [...trace.observations, ...errors],
    outcomes,
    isUnjudged: unjudgedIn(
      config,
      checked.map(({ record }) => record),
    ),
  };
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
  { record, before: baseline, table, past }: CheckedNode,
  diff: Evidence['diff'],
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
  const evidence = { before, after: { ...state, outcome }, diff, key, exclude, earlier, isScheduled, hasInferredTypes };
  const verdicts = judgeNode(evidence, ruleLevelsOf(config, record.pipeline, record.name), past);
  verdicts.push(...judgeChecks(config, record));
  const raised = verdicts.map(({ rule, severity, column, segment, byChange }) => ({
    rule,
    severity,
    column,
    segment,
    byChange,
  }));
  return { verdicts, outcome: { ...outcome, raised } };
}

export interface RunVerdict extends Omit<Trace, 'observations'> {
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
    summary: summarize({ ...facts, findings: findings.filter(({ rule }) => !ERROR_RULES.includes(rule)) }) + mistakes,
    ...facts,
    nodes: nodes.map(withErrorStatus),
  };
}

/** The rules and the trace need to know whether such a table changed. A report says `error` wherever it has one. */
function withErrorStatus(node: NodeDiff): NodeDiff {
  return node.table?.error ? { ...node, table: { ...node.table, status: 'error' } } : node;
}
