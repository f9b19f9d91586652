export * from './session.js';
export { sparkUrl } from './address.js';
export type { SparkValue } from './arrow-rows.js';
