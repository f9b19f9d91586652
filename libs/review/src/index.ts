export * from './review-change.js';
export type { Change } from './sides.js';
