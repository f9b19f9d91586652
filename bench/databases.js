// Two PostgreSQL tables with 0.1% of their rows changed: Driftline against a copy of them, and against reladiff.
// Needs Linux, GNU time, Python 3, a built command, and a server on which the role may create databases.
import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Command, Option } from 'commander';
import pg from 'pg';
import { byteRelay } from '../test/support/byte-relay.js';
import { measure, requireCounts } from './diff/measure.js';
import { note, print, verdict } from './diff/table.js';

const PLACES = { one: 'One database', two: 'Two databases' };
const TOOLS = ['driftline', 'copy', 'reladiff'];

const options = new Command('npm run bench:databases --')
  .addOption(new Option('--url <url>', 'of any database on the server').env('TEST_POSTGRES_URL').makeOptionMandatory())
  .option('--rows <count>', 'a multiple of 1,000', Number, 10_000_000)
  .addOption(new Option('--case <names...>', 'in how many databases the tables lie').choices(Object.keys(PLACES)))
  .addOption(new Option('--tool <names...>', 'default: all').choices(TOOLS))
  .option('--timeout <seconds>', 'for one run', Number, 600)
  .option('--threads <count>', "reladiff's, for each database", '2')
  .option('--venv <folder>', 'for reladiff', join(import.meta.dirname, '../node_modules/.cache/bench/reladiff'))
  .option('--bin <path>', 'the command', join(import.meta.dirname, '../dist/bin/driftline.js'))
  .option('--prepare', 'install reladiff and write the tables, and measure nothing')
  .option('--drop', 'drop the two databases of this many rows, which are otherwise kept')
  .parse()
  .opts();
const { rows, timeout, tool: tools = TOOLS } = options;
if (!(rows > 0) || rows % 1000 !== 0) throw new Error('--rows must be a multiple of 1,000.');

const databases = ['a', 'b'].map((letter) => `driftline_bench_${rows}_${letter}`);
const [home, away] = databases.map((name) => Object.assign(new URL(options.url), { pathname: name }).href);
const expected = { added: 0, removed: 0, changed: rows / 1000 };

if (options.drop) {
  for (const name of databases) await query(options.url, `drop database if exists ${name}`);
} else {
  if (tools.includes('reladiff')) installReladiff();
  await writeTables();
  if (!options.prepare) await race();
}

async function query(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

function installReladiff() {
  const [python, installed] = [join(options.venv, 'bin/python'), join(options.venv, 'installed.txt')];
  if (existsSync(installed)) return;
  note(`Installing reladiff in ${options.venv}`);
  execFileSync('python3', ['-m', 'venv', options.venv]);
  execFileSync(python, ['-m', 'pip', 'install', '--quiet', 'reladiff', 'psycopg2-binary']);
  writeFileSync(installed, execFileSync(python, ['-m', 'pip', 'freeze']));
}

async function writeTables() {
  const known = await query(options.url, 'select datname from pg_database');
  for (const name of databases.filter((one) => !known.some(({ datname }) => datname === one)))
    await query(options.url, `create database ${name}`);
  await Promise.all([
    writeTable(home, 'orders', 0),
    writeTable(home, 'orders_changed', expected.changed),
    writeTable(away, 'orders_changed', expected.changed),
  ]);
}

/** The rows with the least hashes of their ids are changed, so they lie at random. A crash empties an unlogged table. */
async function writeTable(url, table, changed) {
  const [{ found }] = await query(url, `select to_regclass('${table}') as found`);
  if (found && (await query(url, `select from ${table} limit 1`)).length > 0) return;
  note(`Writing ${table} in ${new URL(url).pathname.slice(1)}`);
  const draw = (salt, size) => `(hashint8extended(i, ${salt}) & 2147483647) % ${size}`;
  const ids = `(select generate_series(1, ${rows}::int8) as i) ids`;
  await query(
    url,
    `drop table if exists ${table};
    create unlogged table ${table} as
      select i as id, (${draw(1, 1_000_000)})::int4 as customer_id,
        (array['paid', 'open', 'shipped', 'returned'])[1 + ${draw(2, 4)}] as status,
        (${draw(3, 100_000)} * 0.01 + (i in (select i from ${ids} order by hashint8extended(i, 9) limit ${changed}))::int4)::numeric(12, 2) as amount,
        (${draw(4, 50_000)})::float8 / 1000 as weight, ${draw(5, 10)} = 0 as is_gift,
        to_timestamp(1700000000 + i * 3) as ordered_at, md5(i::text) as note
      from ${ids};
    alter table ${table} add primary key (id)`,
  );
  await query(url, `vacuum (freeze, analyze) ${table}`);
}

async function race() {
  const [{ bytes, version }] = await query(
    home,
    `select pg_table_size('orders') + pg_table_size('orders_changed') as bytes, current_setting('server_version') as version`,
  );
  const megabytes = (count) => `${(count / 1e6).toFixed(2)} MB`;
  print(`PostgreSQL ${version}. Two tables of ${rows.toLocaleString('en-US')} rows, ${megabytes(bytes)} together.\n`);
  print('| Case | Tool | Wall | Moved | Of the tables |\n| --- | --- | --- | --- | --- |');
  const relay = await byteRelay(options.url);
  const verdicts = [];
  for (const place of options.case ?? Object.keys(PLACES)) {
    const urls = [home, place === 'one' ? home : away].map(relay.via);
    const runs = new Map();
    for (const tool of tools) {
      const { title, wall, stopped } = await (tool === 'reladiff' ? reladiff(urls) : driftline(urls, tool === 'copy'));
      const moved = relay.take();
      runs.set(tool, { wall: wall ?? timeout, share: moved / bytes });
      const time = stopped ?? `${wall.toFixed(1)} s`;
      print(`| ${PLACES[place]} | ${title} | ${time} | ${megabytes(moved)} | ${((100 * moved) / bytes).toFixed(3)}% |`);
    }
    const own = runs.get('driftline');
    if (!own) continue;
    const others = [...runs].filter(([tool]) => tool !== 'driftline');
    const faster = others.map(([tool, { wall }]) => verdict(`faster than ${tool}`, own.wall < wall));
    verdicts.push(`${PLACES[place]}. ${[verdict('Under 1% of the bytes', own.share < 0.01), ...faster].join('; ')}.`);
  }
  relay.close();
  print(`\n${verdicts.join('\n')}`);
}

async function driftline([left, right], copies) {
  const args = ['diff', `${left}#orders`, `${right}#orders_changed`, '--key', 'id', '--json'];
  const command = [process.execPath, resolve(options.bin), ...args, ...(copies ? ['--engine', 'duckdb'] : [])];
  const run = await measure(command, { exits: [1], timeout });
  if (!run.stopped) requireCounts('Driftline', JSON.parse(run.stdout).tables[0].rows, expected);
  return { title: copies ? 'Driftline, copying' : 'Driftline', ...run };
}

async function reladiff(urls) {
  const [left, right] = urls.map((url) => url.replace(/^postgres:/, 'postgresql:'));
  const algorithm = left === right ? 'joindiff' : 'hashdiff';
  const tables = left === right ? [left, 'orders', 'orders_changed'] : [left, 'orders', right, 'orders_changed'];
  const flags = [
    '-k',
    'id',
    '-c',
    '%',
    '-a',
    algorithm,
    '-j',
    options.threads,
    '--assume-unique-key',
    '--stats',
    '--json',
  ];
  const run = await measure([join(options.venv, 'bin/reladiff'), ...tables, ...flags], { timeout });
  if (!run.stopped) {
    const { exclusive_A: removed, exclusive_B: added, updated: changed } = JSON.parse(run.stdout);
    requireCounts('reladiff', { added, removed, changed }, expected);
  }
  return { title: `reladiff, ${algorithm}`, ...run };
}
