import { join } from 'node:path';
import { tempFolder } from '../../../test/support/folders.js';
import { loadConfig } from './index.js';

const load = (text: string | Uint8Array) => loadConfig(join(tempFolder({ 'driftline.yaml': text }), 'driftline.yaml'));
const node = (body: string) => `pipelines:\n  shop:\n    nodes:\n      orders:\n        ${body}\n`;

test('reads percentages, fractions, a lone key and merged anchors', async () => {
  const config = await load(`\uFEFFrules:\r\n  rowCount: {warn: 7%, fail: 0.5}\r\n  columnAdded: off\r
pipelines:\r\n  shop:\r\n    nodes:\r\n      a: &a {table: a, key: id}\r\n      b: {<<: *a, table: b}\r\n`);
  expect(config.rules).toEqual({
    rowCount: { warn: { value: 0.07, unit: 'share' }, fail: { value: 0.5, unit: 'share' } },
    columnAdded: 'off',
  });
  expect(config.pipelines.shop!.nodes.b).toEqual({ table: 'b', key: ['id'] });
});

test('keeps the spelling of a number where text is wanted', async () => {
  const { pipelines } = await load(`x-shared: &shared {key: [2024, 007], rtol: 1e-3, config: {n: 1.50}}
pipelines:
  shop:
    baseline: 1.10
    nodes:
      010: {<<: *shared, table: 2026.10, owner: 42, tolerance: {01: 0.50}}
      2.0: {dependsOn: 010}`);
  expect(pipelines.shop).toEqual({
    baseline: '1.10',
    nodes: {
      '010': {
        key: ['2024', '007'],
        rtol: 0.001,
        config: { n: 1.5 },
        table: '2026.10',
        owner: '42',
        tolerance: { '01': 0.5 },
      },
      '2.0': { dependsOn: ['010'] },
    },
  });
});

test('a heading with nothing left under it sets nothing', async () => {
  const config = await load(`rules:\n  # rowCount: off\nalerts:\nretention:\n  rows:\n${node('# key: id')}`);
  expect(config).toMatchObject({ rules: {}, alerts: [], retention: { rows: { maxRuns: 30 } } });
  expect(config.pipelines.shop!.nodes).toEqual({ orders: {} });
});

test.each([
  ['0.0000001%', 1e-9],
  ['12.5\u00A0%', 0.125],
])('reads the percentage %s, in a file whose lines end in CR', async (written, value) => {
  expect((await load(`rules:\r  rowCount:\r    warn: ${written}\r`)).rules).toEqual({
    rowCount: { warn: { value, unit: 'share' } },
  });
});

test("a table's variables come from the environment, and one that is not set stays", async () => {
  process.env.SHOP_LAKE = '/mnt/lake';
  const config = await load(`${node('table: ${SHOP_LAKE}/${SHOP_UNSET}')}diff:\n  left: \${SHOP_LAKE}`);
  expect([config.pipelines.shop!.nodes.orders!.table, config.diff.left]).toEqual([
    '/mnt/lake/${SHOP_UNSET}',
    '/mnt/lake',
  ]);
});

test('an empty file is a config of defaults', async () => {
  expect((await load('# nothing yet\n')).pipelines).toEqual({});
});

test.each([
  [node('tabel: x'), ':5:9: pipelines.shop.nodes.orders has no setting "tabel". Did you mean "table"?'],
  ['pipeline: {}', ':1:1: the top level has no setting "pipeline". Did you mean "pipelines"?'],
  ['rules:\n  rowcount: off', ':2:3: rules has no setting "rowcount". Did you mean "rowCount"?'],
  ['rules:\n  rowCount: {wran: 5%}', ':2:14: rules.rowCount has no setting "wran". Did you mean "warn"?'],
  [
    'rules:\n  rowCount: {warn: 10}',
    ':2:14: rules.rowCount.warn must be a percentage such as 10%, auto or off. It is 10.',
  ],
  ['rules:\n  rowCount: 10%', ':2:3: rules.rowCount must be thresholds such as {warn: 10%, fail: 50%}, auto or off.'],
  ['rules:\n  columnAdded: error', ':2:3: rules.columnAdded must be warn, fail or off. It is "error".'],
  [node('rtol: tiny'), ':5:9: pipelines.shop.nodes.orders.rtol must be a number. It is "tiny".'],
  [node('table:'), ':5:9: pipelines.shop.nodes.orders.table must be text. It is empty.'],
  [node('snapshot: all'), 'snapshot must be one of: auto, copy, profile. It is "all".'],
  ['rules: {}\nrules: {}', ':2:1: "rules" is also at line 1.'],
  ['pipelines:\n\tshop: {}', ':2:1: Tabs are not allowed as indentation.'],
  ['pipelines: {1: {}, "1": {}}', ':1:20: "1" is also at line 1.'],
  [
    'rules: {rowCount: {warn: 0,5}}',
    'has no setting "5". In { } a comma ends a value: write numbers with a decimal point',
  ],
  [node('measures: {m: {sql: round(sum(a), 2)}}'), 'has no setting "2)". In { } a comma ends a value'],
  ['rules: {rowCount: {warn:10%}}', 'rules.rowCount needs a colon and a space after "warn".'],
  [node('table: "C:\\data\\orders"'), 'Write a path with /, or double each backslash.'],
  [node('sql: !include orders.sql'), ':5:23: The tag !include is not read.'],
  [node('config: &c {again: *c}'), ':5:28: This alias is inside its own anchor.'],
  [node(`config: {a: ${'['.repeat(300)}${']'.repeat(300)}}`), 'This is nested over 100 deep.'],
  [node('maxSegments: 5000'), 'maxSegments must be at most 1000. It is 5000.'],
  ['retention: {rows: {maxAge: 14}}', 'maxAge must be a duration such as 30s, 10m, 12h or 7d. It is 14.'],
  ['retention:\n  schedule: */5 * * * *', 'Put a value in quotes if it begins with a sign'],
  ['alerts: [{channel: slack, url: ${URL}}]', 'or stands in { } and holds a bracket.'],
  ['alerts:\n- channel: slack\n  url: u\n  pipeline: shop, finance', 'alerts[0].pipeline has a comma. Write a list as'],
  ['access:\n  groups:\n  - name: sales\n    role: read\n    pipelines: shop, finance', 'pipelines has a comma.'],
  ['rules: {}\n---\nrules: {}', ':2:1: A second document begins here.'],
  [
    'x-node: &n\n  tabel: a\npipelines: {shop: {nodes: {a: *n}}}',
    ':2:3: pipelines.shop.nodes.a has no setting "tabel".',
  ],
  ['rules:\n\u00A0\u00A0rowCount: off', 'Line 2 has a no-break space'],
  ['rules: *nowhere', 'Check its anchors and aliases.'],
  [Buffer.from('\uFEFFrules: {}', 'utf16le'), 'it is not UTF-8. Save it as UTF-8.'],
])('names the place and the cause in %j', async (text, message) => {
  await expect(load(text)).rejects.toMatchObject({ code: 'invalid_config', message: expect.stringContaining(message) });
});

test.each([
  ['access: {tokens: [{name: a, role: admin, token: hunter2}]}', 'access.tokens[0].token must be a variable'],
  ['access: {tokens: [hunter2]}', 'access.tokens[0] must be names'],
  [
    'access: {oidc: {issuer: "https://a.example", clientId: a, clientSecret: hunter2}}',
    'clientSecret must be a variable',
  ],
  ['catalogs: {lake: {type: unity, url: a, oauth: "a:hunter2"}}', 'catalogs.lake.oauth must be names'],
  ['environments: postgres://a:hunter2@db/shop', 'environments must be names'],
])('does not repeat the secret in %j', async (text, expected) => {
  const { message } = await load(text).catch((error) => error);
  expect(message).toContain(expected);
  expect(message).not.toContain('hunter2');
});

test('a config that was named must exist', async () => {
  await expect(loadConfig('nowhere.yaml')).rejects.toThrow('Cannot read nowhere.yaml: there is no such file');
});
