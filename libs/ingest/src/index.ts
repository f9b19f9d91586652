export * from './configured.js';
export * from './described-run.js';
export * from './native.js';
export * from './read-runs.js';
export * from './openlineage/index.js';
export { earlierSql } from './dbt/earlier-sql.js';
export { withInlineMetaOf } from './dbt/inline-meta.js';
export { readSqlmeshRun } from './sqlmesh/read-sqlmesh.js';
export { readDbtDefinitions, type Definition } from './dbt/definitions.js';
