import { schemaChanged as differs, touchOf } from '#model';
import type { Lineage } from './lineage.js';
import type { NodeComparison } from './node-diff.js';

export const hasFailed = (node: NodeComparison): boolean => node.status.after === 'failed';
export const wasSkipped = (node: NodeComparison): boolean => node.status.after === 'skipped';
/** Its logic changed, and that is not shown to be harmless. */
export const isEdited = (node: NodeComparison): boolean => touchOf(node) !== undefined;
export const dataChanged = (node: NodeComparison): boolean => node.table?.status === 'different';

export function schemaChanged({ table }: NodeComparison): boolean {
  return table !== null && differs(table.schema);
}

/** It ran, but whether its output changed cannot be seen: it has no table, or the table could not be compared. */
export function isOpaque({ status, table }: NodeComparison): boolean {
  return status.after === 'success' && table?.status !== 'identical' && table?.status !== 'different';
}

/** Its change looks like new data arriving: mostly new rows, or none of the old keys. */
export function tookNewData(node: NodeComparison): boolean {
  const { table } = node;
  if (!table?.left || !table.right) return false;
  if (table.rows === null) return table.right.rows > table.left.rows;
  const { mode, added, removed, changed, unchanged } = table.rows;
  if (valuesRewritten(node)) return false;
  return added > removed + changed || (mode === 'keyed' && added > 0 && changed + unchanged === 0);
}

/** The nodes whose change can have reached `node`, nearest first. */
export function changedAbove(lineage: Lineage<NodeComparison>, node: NodeComparison): NodeComparison[] {
  return lineage.above(node, (input, reader) => {
    if (hasFailed(input)) return true;
    if (wasSkipped(input)) return hasFailed(reader) || wasSkipped(reader);
    if (hasFailed(reader) || wasSkipped(reader)) return schemaChanged(input);
    return dataChanged(input) || isOpaque(input);
  });
}

/** Growth does none of these. It may shift a few totals alike, or fill a few gaps, and seldom many. */
const REWRITES = new Set([
  'scaled',
  'nulled',
  'rounded',
  'caseChanged',
  'trimmed',
  'remapped',
  'swapped',
  'duplicated',
]);

const MANY_ROWS = 50;

export function valuesRewritten({ table }: NodeComparison): boolean {
  return (
    table?.explanations.some(
      ({ pattern, column, rows }) => REWRITES.has(pattern) || (column !== null && rows >= MANY_ROWS),
    ) ?? false
  );
}
