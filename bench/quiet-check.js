// Times the check of a SQL pipeline's ordinary run, with no edit and no finding, for each build that is named. They take
// turns, so that they meet the same machine. Usage: node bench/quiet-check.js [BIN...]
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';

const bins = (process.argv.length > 2 ? process.argv.slice(2) : ['dist/bin/driftline.js']).map((bin) => resolve(bin));
const [DAILY_ROWS, LOADED_DAYS, EARLIER_RUNS, REPEATS] = [2000, 50, 4, 9];

const steps = [0, 1, 2].flatMap((at) => [
  {
    name: `clean${at}`,
    key: ['id'],
    dependsOn: ['orders'],
    sql: `select id, day, shop, price / 100 as dollars from orders where id % ${7 + at} > 0`,
  },
  {
    name: `located${at}`,
    key: ['id'],
    dependsOn: [`clean${at}`, 'shops'],
    sql: `select c.*, s.region from clean${at} c left join shops s using (shop)`,
  },
  {
    name: `daily${at}`,
    key: ['day', 'region'],
    dependsOn: [`located${at}`],
    sql: `select day, region, count(*) as sales, max(dollars) as dearest from located${at} group by day, region`,
  },
]);

const loads = (day) => ({
  orders: `select i as id, date '2026-01-01' + (i // ${DAILY_ROWS})::int as day, (hash(i) % 50)::int as shop,
    (100 + hash(i, 1) % 9900)::int as price from range(${(LOADED_DAYS + day) * DAILY_ROWS}) t(i)`,
  shops: `select i::int as shop, 'region ' || i % 5 as region from range(50) t(i)`,
});

const folder = mkdtempSync(join(tmpdir(), 'driftline-bench-'));
const db = await (await DuckDBInstance.create()).connect();

async function build(day) {
  const loaded = Object.entries(loads(day)).map(([name, query]) => ({ name, query }));
  const nodes = [];
  for (const { query, ...node } of [...loaded, ...steps]) {
    const table = join(folder, `${node.name}.parquet`);
    await db.run(`create or replace table ${node.name} as ${query ?? node.sql}; copy ${node.name} to '${table}'`);
    nodes.push({ ...node, table });
  }
  const startedAt = new Date(Date.UTC(2026, 0, 1 + LOADED_DAYS + day, 2)).toISOString();
  writeFileSync(join(folder, 'run.json'), JSON.stringify({ pipeline: 'shop', startedAt, nodes }));
}

/** Gives the seconds that it took. */
function check(bin, store) {
  const began = performance.now();
  const args = [bin, 'check', '--run', 'run.json', '--store', store, '--json'];
  const { status, summary } = JSON.parse(execFileSync(process.execPath, args, { cwd: folder }));
  if (status !== 'ok') throw new Error(`The run is not quiet: ${summary}`);
  return (performance.now() - began) / 1000;
}

try {
  for (let day = 0; day < EARLIER_RUNS; day++) {
    await build(day);
    for (const [at, bin] of bins.entries()) check(bin, `history${at}`);
  }
  await build(EARLIER_RUNS);
  const times = bins.map(() => []);
  for (let round = 0; round < REPEATS; round++)
    for (const [at, bin] of bins.entries()) {
      rmSync(join(folder, 'copy'), { recursive: true, force: true });
      cpSync(join(folder, `history${at}`), join(folder, 'copy'), { recursive: true });
      times[at].push(check(bin, 'copy'));
    }
  for (const [at, bin] of bins.entries()) {
    const sorted = times[at].toSorted((a, b) => a - b).map((seconds) => seconds.toFixed(2));
    process.stdout.write(`${bin}: median ${sorted[(REPEATS - 1) / 2]} s, from ${sorted[0]} to ${sorted.at(-1)}\n`);
  }
} finally {
  db.closeSync();
  rmSync(folder, { recursive: true });
}
