export { measureEffect, type EffectOptions } from './effect.js';
export { notReplayed, reasonOf } from './sandbox/not-replayed.js';
export * from './sandbox/sandbox.js';
export type * from './node-replay.js';
export * from './node/prove.js';
export type { NodeVersion, RunVersions } from './node/versions.js';
