import { join } from 'node:path';
import { compareTables } from '#diff';
import { profileTable } from '#profile';
import { judgeNode, outcomeOf } from '#rules';
import { Engine, literal, printedSql, sql } from '#engine';
import { Rules } from '#model';
import { openTable, pinTable } from '#sources';
import { tempFolder } from './folders.js';

interface Setting {
  rules?: object;
  /** The rules of the column `x`. */
  x?: object;
  key?: string[];
  durationsMs?: number[];
}

const folder = tempFolder();
const measured = new Map();
let engine: Engine;

beforeAll(async () => {
  engine = await Engine.open();
});
afterAll(() => engine.close());

async function measure(query: string, key: string[]) {
  const id = JSON.stringify([query, key]);
  if (!measured.has(id)) {
    const path = join(folder, `${measured.size}.parquet`);
    await engine.run(sql`copy (${printedSql(query)}) to ${literal(path)}`);
    const table = await openTable(engine, await pinTable(engine, path, { baseFolder: folder }));
    measured.set(id, { table, profile: await profileTable(engine, table, { key }) });
  }
  return measured.get(id);
}

/** What the rules make of the last of a table's daily states. The first run starts at midnight on 1 January 2026. */
export async function verdictsOn(queries: string[], { rules = {}, x = {}, key = [], durationsMs = [] }: Setting = {}) {
  const states = [];
  for (const [day, query] of queries.entries()) {
    states.push({
      ...(await measure(query, key)),
      uuid: String(day),
      node: { name: 't', status: 'success' as const, durationMs: durationsMs[day] },
      startedAt: new Date(Date.UTC(2026, 0, 1 + day)).toISOString(),
      outcome: null,
    });
  }
  const [after, before = null, ...earlier] = states.toReversed();
  const table = before && (await compareTables(engine, 't', before.table, after.table, { key, samples: 0 }));
  const outcome = outcomeOf({ before, preceding: null, after, table });
  const evidence = { before, after: { ...after, outcome }, diff: { logic: [], table }, key, exclude: [] };
  return judgeNode({ ...evidence, earlier: earlier.toReversed() }, [
    { path: 'rules', rules: Rules.parse(rules) },
    { path: 'x', rules: Rules.parse(x), column: 'x' },
  ]);
}
