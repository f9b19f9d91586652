export * from './compare-tables.js';
export { comparedTables } from './compared-tables.js';
export { declaredRenames } from './declared-renames.js';
export * from './diff-tables.js';
export { keyOf } from './hints/suggest-key.js';
export { requireNoRowsNeeded, summarySide } from './metadata-diff.js';
export * from './side.js';
export * from './write-differences.js';
export { differingRows, type Exportable as Differences, type Inspector } from '#query';
