export * from './claim.js';
export * from './explain.js';
