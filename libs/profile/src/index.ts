export * from './compare-profiles.js';
export * from './find-orphans.js';
export * from './profile-node.js';
export * from './profile-problems.js';
export * from './change/cut-batches.js';
export * from './change/sample-differences.js';
export * from './change/sample-rows.js';
export * from './change/time-column.js';
