import { isExact, partsOf, requireWithinLimit, type DataType, type Plan, type Schema } from '#model';

/** Refuses a table that is too wide or too deep for the engine to plan its diff. */
export function requireComparable({ uri, columns }: Schema): void {
  requireWithinLimit(uri, 'columns', columns.length);
  for (const { name, type } of columns) {
    requireWithinLimit(`The column "${name}" of ${uri}`, 'levels of nesting', depthOf(type));
  }
}

/** DuckDB's planning time and memory double with each list or map whose items have to be converted or measured. */
export function requirePlannable({ columns }: Plan): void {
  for (const { name, right } of columns.filter(({ retyped, tolerance }) => retyped || !isExact(tolerance))) {
    const label = `The column "${name}", which is retyped or has a tolerance,`;
    requireWithinLimit(label, 'levels of lists and maps', collectionDepth(right.type));
  }
}

function collectionDepth(type: DataType): number {
  const own = type.kind === 'struct' ? 0 : 1;
  return partsOf(type).reduce((deepest, part) => Math.max(deepest, own + collectionDepth(part.type)), 0);
}

function depthOf(type: DataType): number {
  return partsOf(type).reduce((deepest, part) => Math.max(deepest, 1 + depthOf(part.type)), 0);
}
