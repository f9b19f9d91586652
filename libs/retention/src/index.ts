export * from './after-check.js';
export * from './prune-history.js';
export * from './shrink-history.js';
