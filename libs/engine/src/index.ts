export { version as engineVersion } from '@duckdb/node-api';
export * from './engine.js';
export * from './sql.js';
export * from './read-parquet.js';
export { shareMemoryAmong } from './memory-share.js';
export { isDiskFull, scratchFull } from './scratch-folder.js';
export * from './results.js';
export * from './confined.js';
