export type * from './event-log.js';
export * from './open-event-log.js';
export { pause } from './loops.js';
