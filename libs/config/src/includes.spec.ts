import { symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { tempFolder } from '../../../test/support/folders.js';
import { configuredRootsOf, loadConfig, locate, masksOf, mayLift, nodeConfigOf } from './index.js';

const TEAMS = 'include: [teams/*.yaml]\n';
const SALES = 'pipelines:\n  sales:\n    nodes:\n      orders: { table: orders }\n';
const hook = (more = '') => `alerts:\n  - { channel: webhook, url: "https://example.com"${more} }\n`;

type Files = Record<string, string>;

const load = (files: Files) => loadConfig(join(tempFolder({ 'driftline.yaml': TEAMS, ...files }), 'driftline.yaml'));

test('joins the files in the order of their names, however they were saved, and each only once', async () => {
  const config = await load({
    'driftline.yaml': 'include: [teams/*.yaml, teams/b.yaml, "*.yaml"]\npipelines: { own: {} }',
    'teams/b.yaml': `\uFEFF${SALES.replaceAll('\n', '\r\n')}`,
    'teams/a.yaml': 'x-shared: &s { owner: ads }\ninclude: more/*.yaml\npipelines: { ads: *s }',
    'teams/more/c.yaml': 'include:\npipelines: { clicks: }',
    'teams/empty.yaml': '',
    'teams/comments.yaml': '# Nothing yet.\n',
    'teams/.#b.yaml': '{',
    'teams/b.yaml~': '{',
  });
  expect(Object.keys(config.pipelines)).toEqual(['own', 'ads', 'clicks', 'sales']);
  expect(config.placeOf(['pipelines', 'sales', 'nodes', 'orders'])).toBe(`${config.folder}/teams/b.yaml:4:7`);
  expect(config.placeOf(['pipelines', 'own'])).toBe(`${config.folder}/driftline.yaml:2:14`);
});

test.each([
  ['orders', 'teams/orders'],
  ['../lake/shop.duckdb#main.a@v1', 'teams/../lake/shop.duckdb#main.a@v1'],
  ['/lake/orders', '/lake/orders'],
  ['s3://lake/orders', 's3://lake/orders'],
  ['file:/lake/orders', 'file:/lake/orders'],
  ['${LAKE_UNSET}/orders', '${LAKE_UNSET}/orders'],
])("the table %s starts from its own file's folder", async (table, expected) => {
  const pipelines = { sales: { tables: table, nodes: { orders: { table } } } };
  const config = await load({ 'teams/a.yaml': JSON.stringify({ pipelines, locations: [{ match: 'x', table }] }) });
  expect(config.pipelines.sales).toEqual({ tables: [expected], nodes: { orders: { table: expected } } });
  expect(locate(config, 'x', 'sales')?.table).toBe(expected);
});

test('a pattern that leaves tables out keeps its sign', async () => {
  const config = await load({ 'teams/a.yaml': 'pipelines: { a: { tables: ["gold/*", "!gold/old", "!tmp_*"] } }' });
  expect(config.pipelines.a?.tables).toEqual(['teams/gold/*', '!teams/gold/old', '!tmp_*']);
});

test("a file's routes and locations hold for its own pipelines", async () => {
  const config = await load({
    'driftline.yaml': `${TEAMS}${hook()}locations: [{ match: "*", table: "lake/*" }]`,
    'teams/a.yaml': `${SALES}  returns: {}\n${hook()}locations: [{ match: "*", table: "own/*" }]`,
    'teams/b.yaml': `pipelines: { ads: {}, clicks: {} }\n${hook(', pipeline: ads')}`,
  });
  expect(config.alerts.map(({ pipeline }) => pipeline)).toEqual([undefined, ['returns', 'sales'], ['ads']]);
  expect(config.placeOf(['alerts', 2, 'url'])).toBe(`${config.folder}/teams/b.yaml:3:25`);
  const tables = ['sales', 'ads', undefined].map((pipeline) => locate(config, 't', pipeline)?.table);
  expect(tables).toEqual(['teams/own/t', 'lake/t', 'lake/t']);
});

test("a file's unmask lifts its own masks, and nobody else's", async () => {
  const config = await load({
    'driftline.yaml': `${TEAMS}pipelines: { own: { nodes: { a: { unmask: email } } } }`,
    'teams/a.yaml': 'pipelines: { crm: { nodes: { a: { mask: email } } } }',
    'teams/b.yaml': 'pipelines: { ads: { nodes: { a: { mask: [name, email] }, b: { unmask: [name, EMAIL, ssn] } } } }',
  });
  const declared = { ...config, declaredMasks: ['ssn'] };
  expect(masksOf(declared, nodeConfigOf(declared, 'ads', 'b'))).toEqual(['email', 'ssn']);
  expect(masksOf(config, nodeConfigOf(config, 'own', 'a'))).toEqual(['name']);
  expect(['email', 'name'].map((mask) => mayLift(config, 'ads', mask))).toEqual([false, true]);
});

test('the roots that the main file sets hold for the tables of the others', async () => {
  const config = await load({ 'driftline.yaml': `${TEAMS}roots: lake\npipelines: { own: }`, 'teams/a.yaml': SALES });
  expect(configuredRootsOf(config, 'sales')).toEqual([resolve(config.folder, 'lake')]);
  expect(configuredRootsOf(config, 'own')).toBeNull();
});

test('a folder may wait for its first file', async () => {
  expect((await load({ 'teams/README.md': '' })).pipelines).toEqual({});
});

test('a link to the including file is a cycle too', async () => {
  const folder = tempFolder({ 'driftline.yaml': 'include: again.yaml' });
  symlinkSync('driftline.yaml', join(folder, 'again.yaml'));
  await expect(loadConfig(join(folder, 'driftline.yaml'))).rejects.toThrow('makes a cycle');
});

const ACCESS = 'access: { tokens: [{ name: ci, token: "${CI_TOKEN}", role: admin }] }';

test.each<[Files, string]>([
  [{ 'teams/a.yaml': `${SALES}    shedule: x` }, 'teams/a.yaml:5:5: pipelines.sales has no setting "shedule".'],
  [{ 'teams/a.yaml': 'pipeline: {}' }, 'teams/a.yaml:1:1: the top level has no setting "pipeline". Did you mean'],
  [
    { 'teams/a.yaml': SALES, 'teams/b.yaml': `\n${SALES}` },
    'teams/b.yaml:3:3: pipelines.sales is also defined at teams/a.yaml:2:3.',
  ],
  ...['access', 'roots', 'rules', 'retention', 'environments'].map((name): [Files, string] => [
    { 'teams/a.yaml': `${SALES}${name}: {}` },
    `teams/a.yaml:5:1: ${name} holds for every team, so only the main file may set it.`,
  ]),
  [{ 'teams/a.yaml': 'include: ../driftline.yaml' }, 'teams/a.yaml:1:1: "../driftline.yaml" makes a cycle'],
  [{ 'team/a.yaml': SALES }, 'driftline.yaml:1:11: "teams/*.yaml" looks in teams/, which is not there.'],
  [{ 'teams/a.yml': SALES }, 'driftline.yaml:1:11: "teams/*.yaml" matches no file, though teams/ holds a.yml.'],
  [{ 'driftline.yaml': 'include: teams\\*.yaml', 'teams/a.yaml': SALES }, '"teams\\*.yaml" has a backslash.'],
  [{ 'driftline.yaml': 'include: [a.yaml]' }, 'driftline.yaml:1:11: "a.yaml" names a.yaml, which is not there.'],
  [{ 'teams/a.yaml': SALES + hook(', pipeline: ads') }, 'alerts[0].pipeline names "ads", which this file lacks.'],
  [{ 'teams/a.yaml': hook() }, "teams/a.yaml:2:5: alerts[0] hears of this file's pipelines, and it has none."],
  ...['DRIFTLINE_TOKENS', 'PGPASSWORD', 'TRINO_PASSWORD', 'TRINO_ACCESS_TOKEN'].map((name): [Files, string] => [
    { 'teams/a.yaml': SALES + hook(`, headers: { a: "\${${name}}" }`) },
    `alerts[0].headers.a names ${name}, a variable that only the main file may read.`,
  ]),
  [
    { 'driftline.yaml': TEAMS + ACCESS, 'teams/a.yaml': SALES.replace('orders }', '"${CI_TOKEN}" }') },
    'teams/a.yaml:4:17: pipelines.sales.nodes.orders.table names CI_TOKEN',
  ],
])('refuses %j', async (files, expected) => {
  const folder = tempFolder({ 'driftline.yaml': TEAMS, ...files });
  const error = await loadConfig(join(folder, 'driftline.yaml')).catch((thrown) => thrown);
  expect(error.code).toBe('invalid_config');
  expect(error.message.replaceAll(`${folder}/`, '')).toContain(expected);
});
