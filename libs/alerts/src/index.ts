export * from './deliver-now.js';
export * from './dispatcher.js';
export * from './dispatchers.js';
