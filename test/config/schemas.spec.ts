import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { parse } from 'yaml';
import { loadConfig } from '#config';
import { ConfigFile, Rules } from '#model';
import { buildProgram } from '../../apps/cli/src/program.js';
import { createMonthProject } from '../../apps/demo/src/month.js';
import { createDemoProject } from '../../apps/demo/src/project.js';
import { judgeError, judgeRemoval, judgeStaleInput } from '#rules';
import { rulesFor } from '../../libs/rules/src/built-in/index.js';
import { limitOf, modelSettingOf } from '../../libs/rules/src/settings.js';
// @ts-expect-error The generator is plain JavaScript.
import { generatedFiles } from '../../schemas/files.js';
import { projectRoot } from '../support/needs.js';
import { tempFolder } from '../support/folders.js';
import { FULL_CONFIG, FULL_RUN } from '../support/full-config.js';

const read = (path: string) => readFileSync(join(projectRoot, path), 'utf8');

function faultsBy(name: string) {
  const validate = new Ajv({ allowUnionTypes: true, strictTypes: true }).compile(
    JSON.parse(read(`schemas/${name}.schema.json`)),
  );
  return (data: unknown) => (validate(data) ? [] : validate.errors);
}
const [configFaults, runFaults] = [faultsBy('config'), faultsBy('run')];

const examples = (language: string) =>
  [
    'README.md',
    ...readdirSync(join(projectRoot, 'docs'), { recursive: true, encoding: 'utf8' }).map((name) => `docs/${name}`),
  ]
    .filter((page) => page.endsWith('.md'))
    .flatMap((page) => [...read(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))])
    .map((match) => match[1]!);

test.each(Object.entries(generatedFiles(buildProgram(async () => undefined))))(
  '%s is what "npm run schemas" writes',
  (path, text) => {
    expect(read(path)).toBe(text);
  },
);

test('the schema and the product accept the configs of the docs, the demos and the deployment', async () => {
  const documented = examples('yaml').filter((text) => Object.keys(parse(text)).some((key) => key in ConfigFile.shape));
  expect(documented.length).toBeGreaterThan(10);
  const demos = [await createDemoProject(tempFolder()), await createMonthProject(tempFolder())];
  const others = [
    read('deploy/project/driftline.yaml'),
    FULL_CONFIG,
    'x-a: 1\nrules:\npipelines: {1: {nodes: {a: {key: 2024}, b: }}}',
  ];
  for (const text of [...documented, ...demos.map((file) => readFileSync(file, 'utf8')), ...others]) {
    expect([text, configFaults(parse(text, { merge: true }) ?? {})]).toEqual([text, []]);
    await loadConfig(join(tempFolder({ 'driftline.yaml': text, 'teams/sales.yaml': '' }), 'driftline.yaml'));
  }
});

test.each([
  'pipeline: {}',
  'rules: {rowCount: {warn: 10}}',
  'rules: {rowCount: 10%}',
  'retention: {rows: {maxAge: 30}}',
  'alerts: [{channel: slack}]',
  'pipelines: {shop: {nodes: {orders: {tabel: a}}}}',
])('the schema refuses %s', (text) => {
  expect(configFaults(parse(text))).not.toEqual([]);
});

test("the run's schema accepts the docs' descriptions, and refuses a misspelt one", () => {
  const documented = examples('json').filter((text) => /"pipeline".*"nodes"/s.test(text));
  expect(documented).not.toEqual([]);
  for (const run of [...documented.map((text) => JSON.parse(text)), { $schema: 'a', ...FULL_RUN }])
    expect(runFaults(run)).toEqual([]);
  expect(runFaults({ pipeline: 'shop', nodes: [{ name: 'a', depends_on: [] }] })).not.toEqual([]);
});

test('the defaults that the reference gives are those that the rules apply', () => {
  const told = Rules.parse(
    Object.fromEntries(Object.entries(Rules.shape).map(([name, rule]) => [name, rule.meta()!.default])),
  );
  const own = rulesFor({} as never).map((rule) => {
    // A rule of a category or of text has no word for "as the model finds it", so the reference gives no default.
    if (rule.kind === 'event') return [rule.name, rule.isModelled ? undefined : rule.severity];
    const isModelled = !rule.learnsLevel || rule.name === 'freshness';
    const { mild, grave } = (isModelled && modelSettingOf(rule.name, [], null)) || {};
    return [rule.name, mild === 'warn' && grave === 'fail' ? { warn: 'auto', fail: 'auto' } : 'off'];
  });
  const others = [
    ...[true, false].flatMap((isRead) => judgeError('t', { code: 'x', message: '' }, isRead, [])),
    ...judgeRemoval('t', []),
    ...judgeStaleInput('t', '', []),
  ].map(({ rule, severity }) => [rule, severity]);
  const { sensitivity, ...rules } = told;
  expect(rules).toEqual(Object.fromEntries([...own, ...others]));
  expect(limitOf([{ path: 'rules', rules: { sensitivity } }], null)).toBe(limitOf([], null));
});
