import { join, name, sql, type Engine, type Sql } from '#engine';
import { columnAt } from '#sources';
import type { NodeReplay } from '../node-replay.js';
import { attempt } from '../attempt.js';
import { tablesUnder, type Tree } from './syntax-tree.js';

/** Runs parts of a node's queries in its sandbox, with any of its inputs as they were. */
export interface Bench {
  engine: Engine;
  /** The inputs that may differ from their baseline, and have one. */
  changed: readonly string[];
  inputOf: NodeReplay['inputOf'];
  /** The names that are masked in the node or in any input. */
  masked: string[];
  /** A query's rows, for the engine, with the `held` inputs as they were. Undefined if it cannot run. */
  run: (query: Sql, held: readonly string[]) => Promise<{ table: Sql; columns: string[] } | undefined>;
}

export async function benchFor(replay: NodeReplay, queries: Tree[]): Promise<Bench> {
  const { sandbox } = replay;
  const inputOf = (table: string): string | undefined => replay.inputOf(table);
  const tables = new Set(queries.flatMap((query) => tablesUnder(query, [])));
  const inputs = new Set<string>();
  /** For each changed input, a CTE that hides its new rows behind its old ones. */
  const holds = new Map<string, Sql>();
  for (const table of tables) {
    const input = inputOf(table);
    if (input === undefined) continue;
    inputs.add(input);
    if (replay.isUnchanged(input)) continue;
    const former = await attempt(replay, replay.tableOf(input, 'baseline'));
    if (former !== undefined && former !== table) holds.set(input, sql`${name(table)} as (from ${name(former)})`);
  }
  return {
    engine: sandbox.engine,
    changed: [...holds.keys()],
    inputOf,
    masked: [replay.name, ...inputs].flatMap((node) => replay.maskedIn(node)),
    async run(query, held) {
      const ctes = held.flatMap((input) => holds.get(input) ?? []);
      const whole = ctes.length > 0 ? sql`with ${join(ctes)} select * from (${query})` : query;
      const result = await attempt(replay, sandbox.table(whole.compile().text));
      if (!result) return undefined;
      const columns = result.columns.map((column) => column.name);
      const named = columns.map((column, at) => sql`${columnAt(at)} as ${name(column)}`);
      return { table: sql`(select ${join(named)} from ${result.relation()})`, columns };
    },
  };
}
