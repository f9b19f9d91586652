import type { QueryEngine } from '../query-engine.js';

export const spark: QueryEngine = {
  name: 'spark',
  title: 'Spark',
  isLocal: false,
  can: { exportRows: false },
  passingFaults: ['spark_unavailable', 'spark_session_lost'],
  with: async (local, work) => (await import('./connection.js')).SparkConnection.with(local, work),
};
