import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import fc from 'fast-check';
import { parse, stringify } from 'yaml';
import { loadConfig } from '#config';
import { readNativeRun } from '#ingest';
import { problemOf } from '#model';
import { tempFolder } from '../support/folders.js';
import { FULL_CONFIG, FULL_RUN } from '../support/full-config.js';
import { projectRoot } from '../support/needs.js';
import { damaged, seeded } from '../support/fuzz.js';

const file = join(tempFolder(), 'input.yaml');
const saved = (text: string) => (writeFileSync(file, text), file);

// prettier-ignore
const SIGNS = ['\n', '\r', '\t', ' ', '\u00A0', '\0', '\uFEFF', ':', ': ', '- ', ',', '#', '"', "'", '\\', '{', '}', '[', ']', '&a ', '*a ',
  '<<: ', '? ', '|\n', '!x ', '!!binary ', '!!set ', '!!omap ', '---\n', '%YAML 1.1\n---\n', '%', '~', '__proto__', '.nan', '0x', '1e999'];
// prettier-ignore
const VALUES = [null, true, false, 0, -1, 0.5, 7, 1e21, '', 'auto', 'off', 'warn', '10%', '0.0000001%', '1d', '7', 'latest', 'constructor',
  '2026-12-01 02:00+01', '2026-02-30T00:00:00Z', [], ['a'], [1], [null], {}, { warn: 'auto' }, { toString: 1 }, { node: 'orders', key: 'id' }];

function pathsOf(data: any): string[][] {
  if (typeof data !== 'object' || data === null) return [];
  return Object.keys(data).flatMap((key) => [[key], ...pathsOf(data[key]).map((path) => [key, ...path])]);
}

/** A node's own `config` may hold anything. */
const nansIn = (data: unknown) =>
  pathsOf(data).filter(
    (path) => !path.includes('config') && Number.isNaN(path.reduce((part: any, key) => part[key], data)),
  );

function replaced(data: any, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  return Object.assign(structuredClone(data), { [key]: replaced(data[key], rest, value) });
}

describe.each([
  { name: 'config', text: FULL_CONFIG, read: loadConfig },
  { name: 'run', text: stringify(FULL_RUN), read: readNativeRun },
])('the $name', ({ name, text, read }) => {
  const refused = { code: `invalid_${name}`, message: expect.stringContaining(file) };

  /** Whether it is accepted. A refusal names the file, and what is accepted holds no NaN. */
  async function isAccepted(input: string) {
    const outcome = await read(saved(input)).then((value) => ({ nans: nansIn(value) }), problemOf);
    expect(outcome).toEqual('nans' in outcome ? { nans: [] } : refused);
    return 'nans' in outcome;
  }

  test('damaged text is read, or refused clearly', () =>
    fc.assert(
      fc.asyncProperty(damaged(text, SIGNS), async (input) => {
        await isAccepted(input);
      }),
      seeded(90),
    ));

  test('with any value anywhere, the JSON Schema accepts what the product does', () => {
    const data = parse(text);
    const schema = JSON.parse(readFileSync(join(projectRoot, `schemas/${name}.schema.json`), 'utf8'));
    const validate = new Ajv({ allowUnionTypes: true }).compile(schema);
    return fc.assert(
      fc.asyncProperty(fc.constantFrom(...pathsOf(data)), fc.constantFrom<unknown>(...VALUES), async (path, value) => {
        const changed = replaced(data, path, value);
        const accepted = await isAccepted(JSON.stringify(changed));
        expect(accepted && !validate(changed) ? validate.errors : []).toEqual([]);
      }),
      seeded(90),
    );
  });
});

test('a description in JSON is read as JSON.parse reads it', () =>
  fc.assert(
    fc.asyncProperty(
      fc.string({ unit: 'binary' }),
      fc.jsonValue({ maxDepth: 3 }),
      fc.constantFrom('', '\t', '  '),
      async (sql, value, indent) => {
        const text = JSON.stringify(
          { pipeline: 'shop', nodes: [{ name: 'a', status: 'success', sql, config: { value } }] },
          null,
          indent,
        );
        expect(JSON.stringify((await readNativeRun(saved(text))).run)).toBe(JSON.stringify(JSON.parse(text)));
      },
    ),
    seeded(90),
  ));

test.each([
  ['id: 007', { id: '007' }],
  ['id: 20261201020000123456', { id: '20261201020000123456' }],
  ['id: 2026-12-01', { id: '2026-12-01' }],
  ['commit: 12e4567', { commit: '12e4567' }],
  ['startedAt: 2026-12-01 02:00:00.5+00:00', { startedAt: '2026-12-01T02:00:00.5+00:00' }],
  ['startedAt: 2026-12-01T02:00:00+0530', { startedAt: '2026-12-01T02:00:00+05:30' }],
  ['startedAt: 2026-12-01 02:00 UTC', { startedAt: '2026-12-01T02:00:00Z' }],
  ['$schema: run.schema.json', {}],
])('a description may say %s', async (line, fields) => {
  const { run } = await readNativeRun(saved(`pipeline: shop\nnodes: [{name: a}]\n${line}`));
  expect(run).toEqual({ pipeline: 'shop', nodes: [{ name: 'a', status: 'success' }], ...fields });
});

test.each(['2026-12-01', '2026-12-01T02:00:00', '01/12/2026 02:00Z', '2026-02-30T02:00:00Z'])(
  'the start %s is refused',
  async (time) => {
    await expect(readNativeRun(saved(`pipeline: shop\nnodes: [{name: a}]\nstartedAt: ${time}`))).rejects.toThrow(
      ':3:1: startedAt must be a time with a zone',
    );
  },
);
