export * from './lineage.js';
export { diffLogic } from './logic-diff.js';
export * from './node-diff.js';
export * from './run-diff.js';
export type { Traceable, TracedObservation } from './blame.js';
export { gradeOf, isBlank, markOfFinding, passOn, united, type Mark } from './mark.js';
