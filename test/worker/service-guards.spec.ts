import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { Engine, sql } from '#engine';
import { overwriteDelta } from '../../apps/demo/src/delta-writer.js';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';
import { orders } from '../support/project.js';
import { serve, until, type Server } from '../support/server.js';

const cwd = tempFolder();
const at = (path: string) => join(cwd, path);
let server: Server;

/** A Delta table inside the roots whose log names `path` as its one file. */
async function deltaNaming(table: string, path: string) {
  await Engine.with({}, (engine) => overwriteDelta(engine, at(table), sql`(select 1::bigint as id)`));
  const commit = at(`${table}/_delta_log/${'0'.repeat(20)}.json`);
  writeFileSync(commit, readFileSync(commit, 'utf8').replace('part-0.parquet', path));
}

const commitWatched = () =>
  Engine.with({}, (engine) => overwriteDelta(engine, at('private/delta'), sql`(select 1::bigint as id)`));

const people = (domain: string, from: number) =>
  `select 'secret' || i || '@${domain}' as email, 7654321 + i * ${from} as salary, i % 3 as team from range(${from}, ${from + 200}) t(i)`;

beforeAll(async () => {
  const pipelines = {
    people: { nodes: { keyed: { key: ['email'], mask: ['email', 'salary'] }, plain: { mask: ['email', 'salary'] } } },
    watched: { schedule: '* * * * * *', nodes: { t: { table: 'private/delta' } } },
  };
  writeFileSync(at('driftline.yaml'), stringify({ roots: ['lake'], pipelines }));
  for (const path of ['lake/ok', 'lake/mixed/a', 'private/t', 'lake-2/t'])
    await writeParquet(at(`${path}.parquet`), orders(3));
  await deltaNaming('lake/absolute', at('private/t.parquet'));
  await deltaNaming('lake/uri', `file://${at('private/t.parquet')}`);
  await deltaNaming('lake/climbing', '../../private/missing.parquet');
  await deltaNaming('private/other', 'part-0.parquet');
  mkdirSync(at('lake/linked-log'));
  symlinkSync(at('private/other/_delta_log'), at('lake/linked-log/_delta_log'));
  symlinkSync(at('private/t.parquet'), at('lake/link.parquet'));
  symlinkSync(at('private/t.parquet'), at('lake/mixed/b.parquet'));
  symlinkSync(at('private/missing'), at('lake/dangling'));
  symlinkSync(at('private'), at('lake/door'));
  symlinkSync('ok.parquet', at('lake/inside.parquet'));
  // A schedule tells of a table that stays missing, in a run of its own.
  await commitWatched();
  server = await serve({ cwd });
});

const post = (table: string) => server.call('/v1/runs?wait=60', { pipeline: table, nodes: [{ name: 't', table }] });

test.each([
  'private/t.parquet',
  'private/missing.parquet',
  'lake/../private/t.parquet',
  'lake-2/t.parquet',
  'lake/link.parquet',
  'lake/door/t.parquet',
  'lake/dangling',
  'lake/mixed',
  'lake/absolute',
  'lake/uri',
  'lake/climbing',
  'lake/linked-log',
])('%s is outside the roots, and its run is not recorded', async (table) => {
  expect(await post(table)).toMatchObject({ status: 403, json: { code: 'outside_roots' } });
  expect((await server.call(`/v1/pipelines/${encodeURIComponent(table)}/runs/latest`)).status).toBe(404);
  expect((await server.call(`/v1/tables/compare?left=lake/ok.parquet&right=${table}&wait=60`)).status).toBe(403);
});

test("a link that stays inside the roots is read, and a missing table is its run's error", async () => {
  expect((await post('lake/inside.parquet')).json.status).toBe('ok');
  expect((await post('lake/missing.parquet')).json.status).toBe('error');
});

test("a masked column's values reach no report, download, history or log", async () => {
  const nodes = ['keyed', 'plain'].map((name) => ({ name, table: 'lake/people.parquet' }));
  const answers = [];
  for (const from of [1, 90]) {
    await writeParquet(at('lake/people.parquet'), people('example.com', from));
    await writeParquet(at(`lake/people-${from}.parquet`), people('example.com', from));
    answers.push(await server.call('/v1/runs?wait=60', { pipeline: 'people', nodes }));
  }
  expect(answers[1]!.json.nodes[0].table.samples.changed[0]).toEqual({
    key: { email: '***' },
    before: { salary: '***' },
    after: { salary: '***' },
  });
  const between = 'from=previous&to=latest&wait=60';
  for (const path of [
    `/v1/pipelines/people/compare?${between}`,
    `/v1/pipelines/people/compare/rows?${between}&node=keyed&limit=500`,
    `/v1/pipelines/people/compare/rows?${between}&node=plain&limit=500`,
    '/v1/tables/compare?left=lake/people-1.parquet&right=lake/people-90.parquet&wait=60',
  ]) {
    answers.push(await server.call(path));
    expect(answers.at(-1)).toMatchObject({ status: 200, text: expect.stringContaining('***') });
  }
  const seen = [
    ...answers.map(({ text }) => text),
    ...server.logs,
    readFileSync(at('.driftline/history.db'), 'latin1'),
  ];
  expect(seen.filter((text) => /secret\d|\b76[5-8]\d{4}\b/.test(text))).toEqual([]);
});

test('a schedule records one run for each new Delta version, also outside the roots', async () => {
  const runs = async () => (await server.call('/v1/pipelines/watched/runs')).json.items ?? [];
  for (const count of [1, 2, 3]) {
    if (count > 1) await commitWatched();
    await until(async () => (await runs()).filter(({ status }: any) => status === 'ok').length === count);
  }
  expect(await runs()).toHaveLength(3);
});

test('SIGTERM ends it cleanly, and every log line is JSON', async () => {
  expect(await server.stop()).toBe(0);
  expect(server.logs.map((line) => JSON.parse(line).msg)).toContain('shutting down');
});
