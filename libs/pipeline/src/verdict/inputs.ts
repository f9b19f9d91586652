import { gradeOf, isBlank, markOfFinding, passOn, united, type Lineage, type Mark, type NodeComparison } from '#causes';
import type { UnsavedNode } from '#history';
import { describesLogic, worstOf, type Severity, type NodeOutcome } from '#model';
import { isEmpty, type Inputs, type Verdict } from '#rules';

/** A node of the run, with its verdict once it has one. Inputs are judged before their readers. */
export interface Linked {
  name: string;
  dependsOn: readonly string[];
  record: UnsavedNode;
  diff: NodeComparison;
  /** How its logic differs from the run before's. A `slight` edit leaves the node as the baseline's logic would, or nearly. */
  edit?: 'slight' | 'edited';
  /** Where the findings above can show in it. */
  marks?: Record<'new' | Severity, Mark>;
  judged?: { verdicts: Verdict[]; outcome: NodeOutcome };
}

/** So many equal rows are no coincidence. */
const LEAST_MIRRORED = 20;

/** What the nodes above did. Undefined where the node reads anything that Driftline does not see, so that data enters here. */
export function inputsOf(lineage: Lineage<Linked>, node: Linked, last: NodeOutcome | null): Inputs | undefined {
  const tables = tablesRead(lineage, node);
  if (!tables) return undefined;
  const above = lineage.above(node);
  const changes = tables.flatMap(({ record }) => record.change ?? []);
  const isMended =
    node.edit === 'slight' ||
    above.some(({ judged, edit }) => judged?.outcome.mends || edit) ||
    tables.some(({ record }) => record.snapshot && !record.change?.rowsBefore);
  // An edit to a node that has no table shows first in its readers.
  const isEdited = [node, ...reachedBy(lineage, node).filter((one) => !hasTable(one))].some(
    ({ edit }) => edit === 'edited',
  );
  const [mirrored] = Object.entries(last?.mirrors ?? {}).flatMap(([name, runs]) => {
    const change = tables.find((input) => input.name === name)?.record.change;
    return runs && runs >= 2 && change && !isEmpty(change) ? { name, runs, added: change.added.rows } : [];
  });
  return {
    logic: isEdited ? 'edited' : describesLogic(node.record.node) ? 'same' : 'unknown',
    did: isMended
      ? 'mended'
      : changes.every(isEmpty)
        ? 'nothing'
        : changes.every(({ removed, changed }) => removed.rows + changed.rows === 0)
          ? 'added'
          : 'rewritten',
    rows: Math.max(...tables.map(({ record }) => record.snapshot?.profile.rows ?? 0)),
    mirrored,
    fault: faultAbove(node),
  };
}

/** Passes the findings of a node's inputs, and those that reached them, on to its own columns. */
export function marksAbove(lineage: Lineage<Linked>, node: Linked): Linked['marks'] {
  const inputs = lineage.inputsOf(node).filter(({ marks, judged }) => marks || judged?.verdicts.some(isOfData));
  const markOf = (kind: 'new' | Severity): Mark =>
    united(
      inputs.map(({ marks, judged, diff }) => {
        const own = judged?.verdicts.filter(
          (one) => isOfData(one) && (kind === 'new' ? !one.isCarried : one.severity === kind),
        );
        const all = united([...(marks ? [marks[kind]] : []), ...(own ?? []).map(markOfFinding)]);
        return passOn(all, diff, node.diff);
      }),
    );
  return inputs.length > 0 ? { new: markOf('new'), warn: markOf('warn'), fail: markOf('fail') } : undefined;
}

function faultAbove({ marks }: Linked): Inputs['fault'] {
  const severity = (['fail', 'warn'] as const).find((kind) => marks && !isBlank(marks[kind]));
  if (!marks || !severity) return undefined;
  return { severity, isNew: !isBlank(marks.new), reaches: (column) => gradeOf(marks.new, column) > 0 };
}

const isOfData = ({ rule, threshold }: Verdict): boolean => threshold !== null && rule !== 'duration';

const hasTable = ({ record }: Linked): boolean => record.node.table !== undefined;

const reachedBy = (lineage: Lineage<Linked>, node: Linked): Linked[] =>
  lineage.above(node, (_, reader) => reader === node || !hasTable(reader));

/** The nearest nodes above that have tables. A change passes through one that has none, such as a view of dbt's. */
function tablesRead(lineage: Lineage<Linked>, node: Linked): Linked[] | undefined {
  const reached = reachedBy(lineage, node);
  const isOpen = (one: Linked): boolean =>
    one.dependsOn.length === 0 || lineage.inputsOf(one).length < new Set(one.dependsOn).size;
  const isSeen = (one: Linked): boolean =>
    hasTable(one) ? one.record.snapshot !== null || one.record.node.status === 'skipped' : !isOpen(one);
  const tables = reached.filter(hasTable);
  // In a cycle, the first node to be judged has no verdict above it.
  return !isOpen(node) && reached.every((one) => isSeen(one) && one.judged) && tables.length > 0 ? tables : undefined;
}

/** Counts the runs in which the node gained exactly an input's new rows. An edit ends the count, and a failure does not. */
export function mirrorsAfter(
  lineage: Lineage<Linked>,
  node: Linked,
  last: NodeOutcome | null,
  verdicts: Verdict[],
): NodeOutcome['mirrors'] {
  if (node.edit) return undefined;
  const own = node.record.change;
  if (!own?.rowsBefore || worstOf(verdicts) === 'fail') return last?.mirrors;
  const counts = (tablesRead(lineage, node) ?? []).map(({ name, record: { change } }) => {
    const runs = new Map(Object.entries(last?.mirrors ?? {})).get(name);
    if (runs === null || !change || change.added.rows < LEAST_MIRRORED) return [name, runs === undefined ? 0 : runs];
    return [name, change.added.rows === own.added.rows ? (runs ?? 0) + 1 : null];
  });
  return counts.length > 0 ? Object.fromEntries(counts) : undefined;
}
