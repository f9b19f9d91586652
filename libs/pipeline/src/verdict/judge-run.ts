import type { Config } from '#config';
import { compareNodes, Lineage, traceRun, type NodeComparison, type Trace, type Traceable } from '#causes';
import { withProfileProblems } from '#profile';
import { isReplaced, judgeError, judgeRemoval, observationOf } from '#rules';
import type { UnsavedNode } from '#history';
import {
  knownLineage,
  tableDiffOf,
  type Finding,
  type NodeOutcome,
  type Observation,
  type RunDiff,
  type TableDiff,
} from '#model';
import { withInlineMetaOf } from '#ingest';
import { keyOfNode } from '../names/node-key.js';
import type { CheckedNode } from './compared.js';
import { editOf, withoutRestated } from './edits.js';
import { inputsOf, marksAbove, mirrorsAfter, type Linked } from './inputs.js';
import { checksNotRun } from './judge-checks.js';
import { lostColumnsOf, withUnknownColumns } from './named-columns.js';
import { levelsOf } from '../intake/node-settings.js';
import { isResting } from '../watched/resting.js';
import { judgeChecked } from './judge-node.js';

export interface Judgement extends Trace {
  /** By the names of the run's nodes. */
  outcomes: Map<string, NodeOutcome>;
  /** Whether the measure, the check or the segments that a finding is about could not be measured in this run. */
  isUnjudged: (finding: Finding) => boolean;
}

/** Applies the rules to each node, and traces what they find through the lineage. `run` may have more nodes. */
export function judgeRun(
  config: Config,
  checked: readonly CheckedNode[],
  earlier: Iterable<UnsavedNode>,
  run: readonly UnsavedNode[] = checked.map(({ record }) => record),
): Judgement {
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
    link.judged = judgeChecked(config, node, diff, inputsOf(lineage, link, last), run);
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
