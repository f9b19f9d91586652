export * from './lineage.js';
export * from './node-diff.js';
export * from './run-diff.js';
