export { asDuckDb } from './as-duckdb.js';
export { editedLines, type Hunk } from './edits/edited-lines.js';
export { groupKey } from './group-key.js';
export { sqlOf, steadySqlOf, type NodeSql, type SqlInput } from './node-sql.js';
export { readLineage } from './read-lineage.js';
export { tablesRead } from './tables-read.js';
export { touchedBy } from './touched-by.js';
