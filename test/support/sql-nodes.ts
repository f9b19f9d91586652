import { join } from 'node:path';
import { writeParquet } from './parquet.js';

/**
 * Nodes for `newProject().run`, in order, from their SQL. One that reads no earlier node is loaded, and describes no logic.
 * `fields` are added to the nodes that they name.
 */
export function sqlNodes(queries: Record<string, string>, fields: Record<string, object> = {}) {
  const entries = Object.entries(queries);
  return Object.fromEntries(
    entries.map(([name, sql], at) => {
      const above = entries.slice(0, at);
      const dependsOn = above.map(([input]) => input).filter((input) => sql.match(`(from|join) ${input}\\b`));
      const steps = [...above, ['output', sql]].map(([step, text]) => `${step} as (${text})`);
      const query = `with ${steps.join(', ')} select * from output`;
      return [name, { query, ...(dependsOn.length > 0 && { sql, dependsOn }), ...fields[name] }];
    }),
  );
}

/** 200 sales a day, in 16 regions. */
export const sales = (days: number) =>
  `select i as id, i // 200 as batch, 'r' || hash(i) % 16 as region, (1 + hash(i + 7) % 100)::int as amount from range(${200 * days}) t(i)`;

/** Checks runs of `shop` through the service's queue, as `newProject().run` does in this process. */
export function queuedRuns(api: { folder: string; post(path: string, body: unknown): Promise<{ json: any }> }) {
  let day = 0;
  return async (nodes: Record<string, any>) => {
    const described = [];
    for (const [name, { query, ...node }] of Object.entries(nodes)) {
      if (query) await writeParquet(join(api.folder, `${name}.parquet`), query);
      described.push({ name, table: `${name}.parquet`, ...node });
    }
    const startedAt = new Date(Date.UTC(2026, 0, ++day)).toISOString();
    return (await api.post('/v1/runs?wait=60', { pipeline: 'shop', id: String(day), startedAt, nodes: described }))
      .json;
  };
}
