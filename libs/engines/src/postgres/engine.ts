import { isPostgresPin } from '#sources';
import type { QueryEngine } from '../query-engine.js';

export const postgres: QueryEngine = {
  name: 'postgres',
  title: 'PostgreSQL',
  isLocal: false,
  can: { exportRows: false },
  passingFaults: [],
  holds(tables) {
    // The URL names the server, the database and the role.
    const urls = new Set(tables.map(({ pin }) => isPostgresPin(pin) && pin.url.replace(/^\w+/, '')));
    return urls.size === 1 && !urls.has(false);
  },
  with: async (local, work, job) => (await import('./connection.js')).PostgresConnection.with(local, work, job),
};
