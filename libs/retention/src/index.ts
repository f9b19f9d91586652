export * from './prune-history.js';
