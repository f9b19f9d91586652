import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { checkRun } from '../../dist/index.js';

const HOUR_MS = 3_600_000;
const THIRD_RUN = 2;

/**
 * Builds and checks each run of a season in `folder`, and yields its report. The last run also attempts every trial, and
 * the third those that spoil a batch, each on a copy of the history from before that run.
 *
 * A run loads one period of `periodHours`. A season's SQL may call `season_start()`, `period_start()` and `period_end()`.
 * - `setup()` gives the SQL that reads the public data, once.
 * - `unusual` is a query that gives a reason if the period is not to be scored.
 * - A source node has `rows`: the whole table at the period's end, with `in_batch` true where this run wrote the row.
 * - A derived node has `sql` and `dependsOn`.
 */
export async function* replay(season, folder) {
  const instance = await DuckDBInstance.create();
  const db = await instance.connect();
  const periodMs = season.periodHours * HOUR_MS;
  const iso = (ms) => new Date(ms).toISOString();
  const setTime = (macro, ms) => db.run(`create or replace macro ${macro}() as timestamp '${iso(ms)}'`);
  const startOf = (index) => season.startMs + index * periodMs;

  async function enterPeriod(index) {
    await setTime('period_start', startOf(index));
    await setTime('period_end', startOf(index + 1));
  }

  async function sourceQuery(node, index, fault) {
    const table = `select * exclude (in_batch) from (${node.rows})`;
    if (!fault) return table;
    await enterPeriod(index - 1);
    await db.run(`create or replace table previous as ${table}`);
    await enterPeriod(index);
    return `with batch as (${table} where in_batch), rest as (${table} where not in_batch) ${fault}`;
  }

  async function play(index, store, trial = {}) {
    const loaded = trial.repeatsRun ? index - 1 : index;
    await enterPeriod(loaded);
    const nodes = [];
    for (const node of season.nodes) {
      const { name, key, dependsOn, sql } = { ...node, ...trial.edit?.(node) };
      const table = join(folder, `${name}.parquet`);
      const query = sql ?? (await sourceQuery(node, loaded, trial.loads?.[name]));
      await db.run(`create or replace table ${name} as ${query}; copy ${name} to '${table}'`);
      nodes.push({ name, table, key, dependsOn, sql });
    }
    const startedAt = iso(startOf(loaded + 1) + periodMs / (trial.repeatsRun ? 6 : 12));
    const run = { pipeline: season.name, id: startedAt.slice(0, 16).replace(':', ''), startedAt, nodes };
    return checkRun(run, { store });
  }

  try {
    await setTime('season_start', season.startMs);
    await db.run(season.setup());
    const [history, copy] = [join(folder, 'history'), join(folder, 'trial-history')];
    for (let index = 0; index < season.runs; index++) {
      const due = season.trials.filter((trial) => index === season.runs - 1 || (index === THIRD_RUN && trial.early));
      const attempts = [];
      for (const trial of due) {
        cpSync(history, copy, { recursive: true });
        attempts.push({ trial, report: await play(index, copy, trial) });
        rmSync(copy, { recursive: true });
      }
      const report = await play(index, history);
      const unusual = (await db.runAndReadAll(season.unusual)).getRows()[0]?.[0]?.toString();
      yield { period: iso(startOf(index)).slice(0, 16), unusual, report, attempts };
    }
  } finally {
    db.closeSync();
    instance.closeSync();
  }
}
