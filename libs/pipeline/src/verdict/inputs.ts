import type { Lineage } from '#causes';
import type { UnsavedNode } from '#history';
import { rankOf, worstOf, type NodeDiff, type NodeOutcome } from '#model';
import { isEmpty, type Inputs, type Verdict } from '#rules';

/** A node of the run, with its verdict once it has one. Inputs are judged before their readers. */
export interface Linked {
  name: string;
  dependsOn: readonly string[];
  record: UnsavedNode;
  logic: NodeDiff['logic'];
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
  const findings = above.flatMap(({ judged }) => judged?.verdicts.filter(isOfData) ?? []);
  const severity = worstOf(findings);
  const isMended =
    above.some(({ judged, logic }) => judged?.outcome.mends || logic.length > 0) ||
    tables.some(({ record }) => record.snapshot && !record.change?.rowsBefore);
  // An edit to a node that has no table shows first in its readers.
  const isEdited = [node, ...reachedBy(lineage, node).filter((one) => !hasTable(one))].some(
    ({ logic }) => logic.length > 0,
  );
  const { sql, config, transformations } = node.record.node;
  const [mirrored] = Object.entries(last?.mirrors ?? {}).flatMap(([name, runs]) => {
    const change = tables.find((input) => input.name === name)?.record.change;
    return runs && runs >= 2 && change && !isEmpty(change) ? { name, runs, added: change.added.rows } : [];
  });
  return {
    logic: isEdited ? 'edited' : (sql ?? config ?? transformations) ? 'same' : 'unknown',
    did: isMended
      ? 'mended'
      : changes.every(isEmpty)
        ? 'nothing'
        : changes.every(({ removed, changed }) => removed.rows + changed.rows === 0)
          ? 'added'
          : 'rewritten',
    rows: Math.max(...tables.map(({ record }) => record.snapshot?.profile.rows ?? 0)),
    mirrored,
    fault: severity && {
      severity,
      isNew: findings.some(({ isCarried, severity: own }) => !isCarried && rankOf(own) > 0),
    },
  };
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

/** Counts the runs in which the node gained exactly an input's new rows. A failure does not end the count. */
export function mirrorsAfter(
  lineage: Lineage<Linked>,
  node: Linked,
  last: NodeOutcome | null,
  verdicts: Verdict[],
): NodeOutcome['mirrors'] {
  const own = node.record.change;
  if (!own?.rowsBefore || worstOf(verdicts) === 'fail') return last?.mirrors;
  const counts = (tablesRead(lineage, node) ?? []).map(({ name, record: { change } }) => {
    const runs = new Map(Object.entries(last?.mirrors ?? {})).get(name);
    if (runs === null || !change || change.added.rows < LEAST_MIRRORED) return [name, runs === undefined ? 0 : runs];
    return [name, change.added.rows === own.added.rows ? (runs ?? 0) + 1 : null];
  });
  return counts.length > 0 ? Object.fromEntries(counts) : undefined;
}
