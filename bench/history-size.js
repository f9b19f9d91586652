// How large the history grows beside its tables, and what keeping it small costs.
import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { newProject } from './diff/data.js';
import { driftline, measure } from './diff/measure.js';
import { verdict } from './diff/table.js';

const DAYS = 30;
const SEASONS = resolve(import.meta.dirname, '../../shared/seasons');

/** Each day 0.5% of the rows are updated and 0.25% deleted, all over the table, and 0.25% are added. */
const onDay = (rows, day) => `
  select id, hash(id, 1) % 1000000 as customer_id, ['new', 'paid', 'shipped'][(hash(id, 2) % 3)::int + 1] as status,
    md5(id::text) as token, (hash(id, 3) % 20)::int + (hash(id, 4) % 200 < ${day})::int as quantity,
    (hash(id, 5) % 100000 / 100)::decimal(12, 2) as price, hash(id, 6) % 1000003 / 1000003 as score,
    timestamp '2026-01-01' + to_seconds((hash(id, 7) % 31536000)::bigint) as created_at
  from range(${Math.round(rows * (1 + day / 400))}) ids(id) where hash(id, 8) % 400 >= ${day}`;

const bytesIn = (folder) =>
  readdirSync(folder, { recursive: true }).reduce((sum, path) => sum + statSync(join(folder, path)).size, 0);

/** A tenth of `--rows`, run once. The second check rewrites nothing, and each later one rewrites one copy. */
export function dailyHistory(settings) {
  return async () => {
    const rows = settings.rows / 10;
    const project = newProject(settings, ['orders.parquet']);
    const [table, store] = [join(project, 'orders.parquet'), join(project, '.driftline')];
    const instance = await DuckDBInstance.create();
    const connection = await instance.connect();
    const checks = [];
    for (let day = 0; day < DAYS; day++) {
      await connection.run(`copy (${onDay(rows, day)}) to $1 (format parquet)`, [table]);
      checks.push(await driftline(settings, ['check'], project));
    }
    instance.closeSync();
    const labelOf = (day) => `bench/${JSON.parse(checks.at(day).stdout).run.id}`;
    const compareWithLast = async (day) => [await driftline(settings, ['compare', labelOf(day), labelOf(-1)], project)];
    const times = (bytes) => bytes / statSync(table).size;
    const [all, copies] = [times(bytesIn(store)), times(bytesIn(join(store, 'snapshots')))];
    const lines = [
      {
        tool: 'a later check',
        runs: checks.slice(2),
        result: `${all.toFixed(2)}× the table, of which ${copies.toFixed(2)}× are copies`,
        target: verdict('3.5×', all <= 3.5),
      },
      { tool: 'the second check', runs: [checks[1]] },
      { tool: '`compare` of the last run with the one before', runs: await compareWithLast(-2) },
      { tool: 'with the one before that', runs: await compareWithLast(-3) },
      { tool: 'with the first', runs: await compareWithLast(0) },
    ];
    rmSync(project, { recursive: true });
    return { title: `${DAYS} runs of ${rows.toLocaleString('en-US')} rows, 1% changed`, lines };
  };
}

/** The season's own runner, with no trials. It is in a folder `shared` beside the clone. */
export function seasonHistory() {
  return async () => {
    const title = 'The history after the flights season';
    if (!existsSync(SEASONS)) return { title, lines: [{ tool: 'Driftline', runs: [{ stopped: 'no season' }] }] };
    const command = [
      process.execPath,
      join(SEASONS, 'replay.mjs'),
      join(SEASONS, 'flights.mjs'),
      '--only',
      '(no trial)',
    ];
    const run = await measure(command, { cwd: resolve(import.meta.dirname, '..') });
    const times = JSON.parse(run.stdout.trim().split('\n').at(-1)).historyTimesTables;
    return {
      title,
      lines: [{ tool: 'all its days', runs: [run], result: `${times}× the tables`, target: verdict('7×', times <= 7) }],
    };
  };
}
