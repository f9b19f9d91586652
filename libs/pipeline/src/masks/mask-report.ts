import { counted, MASKED, type Explanation, type Observation, type Row, type RunDiff, type TableDiff } from '#model';
import type { Effect, Proof } from '#model';
import { summarize } from '#report';

/** By node: the columns that are masked today, and were not when the text was written. */
export type NewMasks = ReadonlyMap<string, readonly string[]>;

/** The rules whose findings give nothing of a column but its name, its type and counts of rows. */
const SHOWS_NO_VALUE =
  /^(column(Added|Removed|Retyped|Renamed)|nullRate|distinctCount|repeatedKeys|rowsChanged|testFailed)$/;

/** A stored report without the values of the columns that have been masked since. Its verdict is the same. */
export function maskReport(report: RunDiff, masks: NewMasks): RunDiff {
  const nodes = report.nodes.map((node) => ({
    ...node,
    table: node.table && maskTable(node.table, masks.get(node.name) ?? []),
    ...(node.proof && { proof: maskProof(node.proof, node.name, masks) }),
  }));
  const findings = report.findings.map((finding) => maskFinding(finding, masks));
  const masked = { ...report, nodes, findings };
  return findings.length === 0 ? masked : { ...masked, summary: summarize(masked) };
}

/** A join's keys are the values of either of its sides, under the names of one, so any new mask hides them. */
export function maskProof({ edit, joins, inputs }: Proof, node: string, masks: NewMasks): Proof {
  const own = masks.get(node) ?? [];
  const mask = (effect: Effect): Effect => ({
    ...effect,
    columns: effect.columns.map(({ name, rows, how }) => ({ name, rows, ...(how && !own.includes(name) && { how }) })),
  });
  const masked = edit?.basis === 'replay' && {
    ...edit,
    effect: mask(edit.effect),
    lines: edit.lines.map((line) => (line.effect ? { ...line, effect: mask(line.effect) } : line)),
  };
  const hidden = (key: Row): Row => (masks.size > 0 ? maskRow(key, Object.keys(key)) : key);
  return {
    ...(edit && { edit: masked || edit }),
    ...(joins && { joins: joins.map((fault) => ({ ...fault, keys: fault.keys.map(hidden) })) }),
    ...(inputs && { inputs: inputs.map((input) => ({ ...input, effect: mask(input.effect) })) }),
  };
}

/** The same object where it shows no masked value. */
export function maskFinding<Found extends Observation>(finding: Found, masks: NewMasks): Found {
  const { node, rule, column, segment } = finding;
  const own = masks.get(node) ?? [];
  // An edit's sentence tells of several columns. Its `before` and `after` are hashes of the logic.
  if (rule === 'logicChanged') {
    const message = 'its logic changed, and so did its output, whose values a mask hides';
    return own.some((name) => finding.message.includes(name)) ? { ...finding, message } : finding;
  }
  const showsValues =
    Object.keys(segment ?? {}).some((name) => own.includes(name)) ||
    (column !== null && own.includes(column) && !SHOWS_NO_VALUE.test(rule)) ||
    // Rows that vanished are told by their dates.
    (rule === 'rowsRemoved' && own.some((name) => finding.message.includes(`(${name} `))) ||
    // A measure may have read any column of its node, and a check those of another node too.
    (rule.startsWith('measures.') && own.length > 0) ||
    (rule.startsWith('checks.') && masks.size > 0);
  if (!showsValues) return finding;
  return {
    ...finding,
    band: undefined,
    ...(segment && { segment: maskRow(segment, own) }),
    observed: null,
    threshold: null,
    before: MASKED,
    after: MASKED,
    message: `${rule} was raised${column === null ? '' : ` on ${column}`}, and a mask hides its values`,
  };
}

function maskTable(table: TableDiff, masked: readonly string[]): TableDiff {
  const mask = (row: Row): Row => maskRow(row, masked);
  const { added, removed, changed } = table.samples;
  return {
    ...table,
    samples: {
      added: added.map(mask),
      removed: removed.map(mask),
      changed: changed.map(({ key, before, after }) => ({ key: mask(key), before: mask(before), after: mask(after) })),
    },
    explanations: table.explanations.flatMap((explanation) => maskExplanation(explanation, masked)),
  };
}

function maskRow(row: Row, masked: readonly string[]): Row {
  return Object.fromEntries(Object.entries(row).map(([name, cell]) => [name, masked.includes(name) ? MASKED : cell]));
}

function maskExplanation(explanation: Explanation, masked: readonly string[]): Explanation[] {
  const { column, where, rows } = explanation;
  if (![column, where?.column].some((name) => typeof name === 'string' && masked.includes(name))) return [explanation];
  if (column === null) return [];
  return [{ ...explanation, where: null, message: `${column} changed in one way in ${counted(rows, 'row')}` }];
}
