import { trinoServerOf, type TrinoPin } from '#sources';
import type { QueryEngine } from '../query-engine.js';
import { TRINO_ENGINE } from './refusal.js';

export const trino: QueryEngine = {
  ...TRINO_ENGINE,
  isLocal: false,
  can: { exportRows: false },
  passingFaults: [],
  holds: (tables) =>
    tables.every(({ pin }) => pin.format === 'trino') &&
    new Set(tables.map(({ pin }) => trinoServerOf((pin as TrinoPin).url))).size === 1,
  with: async (local, work, job) => (await import('./connection.js')).TrinoConnection.with(local, work, job),
};
