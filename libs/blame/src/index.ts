export * from './blame.js';
