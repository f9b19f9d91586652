import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { parse, stringify } from 'yaml';
import { loadConfig } from '#config';
import { readRuns } from '#ingest';
import { DriftlineError, Run } from '#model';
import { planRun } from '../../libs/pipeline/src/intake/plan-run.js';
import { tempFolder } from '../support/folders.js';
import { describeShared, shared } from '../support/needs.js';
import { propertyRuns } from '../support/property-runs.js';

const SEED = 20;

const NAMES = ['', ' ', '__proto__', 'constructor', 'toString', 'latest', 'a\0b', '\ud800', 'x'.repeat(5000)];
const TEXTS = ['${vars.x}', '${date:now:%}', '{{ env_var(', '{% if is_incremental() %}', '../..', 'file:', '://'];
const TIMES = ['0000-01-01T00:00:00+23:59', '9999-12-31T23:59:59-23:59', '2026-02-30T00:00:00Z', '+275760-09-13'];
const OTHERS = [null, undefined, true, -1, 0.5, 1e308, [], [null], [[]], {}, { toString: 1 }, [{ toString: 1 }]];

/** A value to put at a place, or the place of one to copy there. */
const edit = fc.record({
  place: fc.nat(),
  value: fc.oneof(
    { weight: 4, arbitrary: fc.constantFrom<unknown>(...NAMES, ...TEXTS, ...TIMES, ...OTHERS).map((it) => ({ it })) },
    { weight: 1, arbitrary: fc.nat() },
  ),
});
type Edit = typeof edit extends fc.Arbitrary<infer Value> ? Value : never;

/** Places are grouped by their field's name, so that a field that occurs once is edited as often as any other. */
function mutated(document: unknown, edits: Edit[]) {
  const root = structuredClone(document);
  const fields = new Map<string, [any, string][]>();
  const visit = (holder: any, field: string) => {
    for (const [key, inner] of Object.entries(holder)) {
      const name = Array.isArray(holder) || key.includes('.') ? `${field}[]` : key;
      if (!fields.has(name)) fields.set(name, []);
      fields.get(name)!.push([holder, key]);
      if (typeof inner === 'object' && inner !== null) visit(inner, name);
    }
  };
  visit(root, '');
  const groups = [...fields.values()];
  const placeAt = (at: number) => {
    const group = groups[at % groups.length]!;
    return group[Math.floor(at / groups.length) % group.length]!;
  };
  for (const { place, value } of edits) {
    const [holder, key] = placeAt(place);
    const [from, name] = typeof value === 'number' ? placeAt(value) : [value, 'it'];
    holder[key] = structuredClone(from[name]);
  }
  return root;
}

const json = (...path: string[]) =>
  JSON.parse(readFileSync(shared('corpus/runs', ...path), 'utf8').replaceAll(/\bNaN\b/g, 'null'));
const lines = (sample: string) =>
  readFileSync(shared('corpus/runs/openlineage', sample, 'events.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

function odibi(sample: string) {
  const story = json('odibi', sample, 'expected.json').run;
  return {
    'meta/stories/shop/2026-12-25/run_1.json': json('odibi', sample, story),
    'odibi.yaml': parse(readFileSync(shared('corpus/runs/odibi', sample, 'run/odibi.yaml'), 'utf8')),
  };
}

function dbt(sample: string) {
  const target = json('dbt', sample, 'expected.json').run;
  const manifest = json('dbt', sample, target, 'manifest.json');
  return {
    'target/manifest.json': manifest,
    'target/run_results.json': json('dbt', sample, target, 'run_results.json'),
    'dbt_project.yml': { name: manifest.metadata.project_name, profile: 'shop' },
    'profiles.yml': { shop: { target: 'dev', outputs: { dev: { type: 'duckdb', path: 'shop.duckdb' } } } },
  };
}

const events = (sample: string) => ({ 'events.json': lines(sample) });

/** The runs that these files give, or the error that refuses them. */
async function outcomeOf(folder: string, files: Record<string, unknown>, cut?: number) {
  for (const [index, [name, content]] of Object.entries(files).entries()) {
    const text = (name.endsWith('.json') ? JSON.stringify(content) : stringify(content)) ?? '';
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), index === 0 && cut !== undefined ? text.slice(0, cut % (text.length + 1)) : text);
  }
  const config = await loadConfig(join(folder, 'driftline.yaml'));
  try {
    const described = await readRuns(folder, config);
    for (const each of described) planRun(each, config, new Date(0));
    return described.map(({ run }) => run);
  } catch (error) {
    if (error instanceof DriftlineError) return error;
    throw error;
  }
}

describeShared('damaged runs', () => {
  test.each([
    ['run-time-value', odibi],
    ['failed-cascade', odibi],
    ['duckdb-one-model', dbt],
    ['failed-model', dbt],
    ['postgres-run', dbt],
    ['airflow-sql', events],
    ['dbt-failed-model', events],
    ['databricks-delta', events],
  ])(
    '%s gives a valid run or a clear error',
    async (sample, filesOf) => {
      const [folder, files] = [tempFolder({ 'driftline.yaml': '{}' }), filesOf(sample)];
      expect(await outcomeOf(folder, files)).toEqual([expect.objectContaining({ nodes: expect.any(Array) })]);
      const cut = fc.oneof({ weight: 9, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary: fc.nat() });
      await fc.assert(
        fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 8, size: 'max' }), cut, async (edits, at) => {
          const outcome = await outcomeOf(folder, mutated(files, edits) as typeof files, at);
          const faults =
            outcome instanceof DriftlineError
              ? [outcome].filter(({ code, message }) => code !== 'invalid_run' || !message.includes(folder))
              : outcome
                  // OpenLineage jobs may name no dataset.
                  .filter(({ nodes }) => nodes.length > 0 || filesOf !== events)
                  .flatMap((run) => Run.safeParse(run).error ?? []);
          expect(faults).toEqual([]);
        }),
        { seed: SEED, numRuns: propertyRuns(60), endOnFailure: true },
      );
    },
    120_000,
  );

  const odd = { toString: 1 };
  test.each([
    ['a status', dbt, (files: any) => (files['target/run_results.json'].results[0].status = 'constructor')],
    ['a duration', dbt, (files: any) => (files['target/run_results.json'].elapsed_time = 1e308)],
    ['an import', odibi, (files: any) => (files['odibi.yaml'].imports = odd)],
    ['a variable', odibi, (files: any) => Object.assign(files['odibi.yaml'], { vars: { odd }, a: '1${vars.odd}' })],
  ])('%s that makes no sense is passed over', async (_, filesOf, spoil) => {
    const files = filesOf(filesOf === dbt ? 'duckdb-one-model' : 'run-time-value');
    spoil(files);
    expect(await outcomeOf(tempFolder({ 'driftline.yaml': '{}' }), files)).toHaveLength(1);
  });

  test.each(['airflow-sql', 'dbt-failed-model', 'spark-jdbc'])(
    '%s is the same run in any order, repeated',
    async (sample) => {
      const [folder, sent] = [tempFolder({ 'driftline.yaml': '{}' }), lines(sample)];
      const expected = await outcomeOf(folder, { 'events.json': sent });
      const repeated = fc.shuffledSubarray([...sent, ...sent], { minLength: 2 * sent.length });
      await fc.assert(
        fc.asyncProperty(repeated, async (shuffled) => {
          expect(await outcomeOf(folder, { 'events.json': shuffled })).toEqual(expected);
        }),
        { seed: SEED, numRuns: propertyRuns(15) },
      );
    },
  );
});
