export * from './engines.js';
export * from './query-engine.js';
// For work that stays on the local `Engine`.
export { readValues } from './duckdb/cell.js';
export { DUCKDB as LOCAL_DIALECT } from './duckdb/dialect.js';
export { aggregateTable } from './duckdb/user-sql/aggregate.js';
export { filterTable } from './duckdb/user-sql/filter.js';
export * from './duckdb/user-sql/syntax.js';
export { Workspace } from './duckdb/workspace.js';
export { operand } from './duckdb/user-sql/operand.js';
