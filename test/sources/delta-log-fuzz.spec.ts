import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import {
  dataCommits,
  fileChanges,
  liveSource,
  operations,
  readVersion,
  summarize,
  versionAt,
} from '../../libs/sources/src/formats/delta/log/index.js';
import { Engine, exactPath, sql } from '#engine';
import { base85, vectorData } from '../support/deletion-vectors.js';
import {
  add,
  addRows,
  commit,
  commitPath,
  field,
  metaData,
  protocol,
  remove,
  struct,
} from '../support/delta-commits.js';
import { tempFolder } from '../support/folders.js';
import { open, textRows } from '../support/table-rows.js';

const runs = (numRuns: number) => ({ seed: 11, numRuns });

let engine: Engine;
beforeAll(async () => void (engine = await Engine.open()));
afterAll(() => engine.close());

const lines = (actions: unknown[]) => actions.map((action) => `${JSON.stringify(action)}\n`).join('');
const vectorOf = (deleted: number) => {
  const data = vectorData(Array.from({ length: deleted }, (_, row) => row));
  return { storageType: 'i', pathOrInlineDv: base85(data), sizeInBytes: data.length, cardinality: deleted };
};

describe('any history', () => {
  const PATHS = ['a', 'p=a b/x', 'p=%2F+/x', 'é😀', 'q#?&[]', 'A'];
  const file = fc.record({ records: fc.integer({ min: 3, max: 99 }), deleted: fc.nat(2), size: fc.nat(999) });
  const step = fc.record({
    // A path's new state, or null to remove it.
    edits: fc.dictionary(fc.constantFrom(...PATHS), fc.option(file, { freq: 3 })),
    checkpoint: fc.constantFrom('none', 'none', 'none', 'json', 'classic', 'parts', 'sidecar', 'unfinished'),
    reversed: fc.boolean(),
    parsedStatistics: fc.boolean(),
  });
  type Step = typeof step extends fc.Arbitrary<infer T> ? T : never;
  type State = Record<string, NonNullable<Step['edits'][string]>>;

  const head = [protocol('deletionVectors'), metaData([field('n', 'long')])];
  const vector = (deleted: number) => deleted > 0 && { deletionVector: vectorOf(deleted) };
  const encoded = (path: string) => path.split('/').map(encodeURIComponent).join('/');
  const addOf = ([path, { records, deleted, size }]: [string, State[string]], parsed = false) =>
    add(encoded(path), {
      size,
      ...vector(deleted),
      ...(parsed ? { stats_parsed: { numRecords: records } } : { stats: `{"numRecords":${records}}` }),
    });

  async function parquet(path: string, actions: object[]) {
    writeFileSync(`${path}.rows`, lines([{ txn: { version: 0 } }, ...actions]));
    await engine.run(sql`copy (from read_ndjson(${exactPath(`${path}.rows`)})) to ${exactPath(path)} (format parquet)`);
  }

  async function writeCheckpoint(table: string, version: number, state: State, step: Step) {
    const named = (ending: string) => commitPath(table, version).replace(/json$/, `checkpoint.${ending}`);
    const adds = Object.entries(state).map((entry) =>
      addOf(entry, step.checkpoint !== 'json' && step.parsedStatistics),
    );
    const v2 = named('80a083e8-7026-4e79-81be-64bd76c43a11.json');
    const first = named('0000000001.0000000002.parquet');
    if (step.checkpoint === 'json') writeFileSync(v2, lines([...adds, remove('gone'), ...head]));
    if (step.checkpoint === 'classic') await parquet(named('parquet'), [...head, ...adds]);
    if (step.checkpoint === 'unfinished') writeFileSync(first, 'half');
    if (step.checkpoint === 'parts') {
      await parquet(first, adds.slice(1));
      await parquet(named('0000000002.0000000002.parquet'), [...head, ...adds.slice(0, 1)]);
    }
    if (step.checkpoint === 'sidecar') {
      mkdirSync(join(table, '_delta_log/_sidecars'), { recursive: true });
      await parquet(join(table, `_delta_log/_sidecars/s ${version}`), adds);
      writeFileSync(v2, lines([...head, { sidecar: { path: `s%20${version}` } }]));
    }
  }

  /** Writes the log, and gives the state after each commit. */
  async function write(table: string, steps: Step[]) {
    mkdirSync(join(table, '_delta_log'));
    const states: State[] = [];
    for (const [version, step] of steps.entries()) {
      const state = { ...states.at(-1) };
      const actions: object[] = version === 0 ? [...head] : [{ commitInfo: {} }];
      for (const [path, next] of Object.entries(step.edits)) {
        const old = state[path];
        if (old && old.deleted !== next?.deleted) actions.push(remove(encoded(path), vector(old.deleted) || {}));
        if (next) actions.push(addOf([path, (state[path] = next)]));
        else delete state[path];
      }
      writeFileSync(commitPath(table, version), lines(step.reversed ? actions.reverse() : actions));
      await writeCheckpoint(table, version, state, step);
      states.push(state);
    }
    return states;
  }

  const stateOf = (files: any[]) =>
    Object.fromEntries(
      files.map(({ path, vector, size, statistics }) => [
        path,
        { records: JSON.parse(statistics).numRecords, deleted: vector?.cardinality ?? 0, size },
      ]),
    );

  test('is replayed, summed and walked back as a plain model has it', () =>
    fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 5 }), async (steps) => {
        const table = tempFolder();
        const states = await write(table, steps);
        const source = await liveSource(table);
        const { summaries } = await summarize(engine, source, [...states.keys()]);
        for (const [version, state] of states.entries()) {
          const { files } = await readVersion(engine, source, version, { withStatistics: true });
          expect(stateOf(files)).toEqual(state);
          const all = Object.values(state);
          expect(summaries[version]!.totals).toMatchObject({
            files: all.length,
            rows: all.reduce((sum, { records, deleted }) => sum + records - deleted, 0),
            bytes: all.reduce((sum, { size }) => sum + size, 0),
          });
        }
        for await (const { added, removed } of fileChanges(engine, source, states.length - 1)) {
          const state = states.pop()!;
          for (const { path } of added) delete state[path];
          expect({ ...state, ...stateOf(removed) }).toEqual(states.at(-1) ?? {});
        }
        expect(states).toEqual([]);
      }),
      runs(12),
    ));
});

describe('a damaged log', () => {
  const TYPES = ['void', 'binary', 'boolean', 'byte', 'float', 'date', 'timestamp', 'variant', 'string', 'decimal'];
  const DECIMALS = ['decimal(0,0)', 'decimal(3,9)', 'decimal(39,0)', 'decimal(999999999,999999999)', 'decimal(38,38)'];
  const TEXTS = ['', '.', '..', '%', '%00', '\ud800', 'file:/%', 'http://a/b', 'a:/b', 'N', 'p', 's', 'name', 'none'];
  const SHAPES = [
    [],
    {},
    [[]],
    ['s'],
    struct(),
    struct(field('x', 'void')),
    { type: 'map', keyType: 'void', valueType: 'void' },
  ];
  const odd = fc.constantFrom<unknown>(
    ...TYPES,
    ...DECIMALS,
    ...TEXTS,
    ...SHAPES,
    null,
    undefined,
    true,
    -1,
    0,
    1.5,
    2,
    9e15,
    1e300,
  );

  const mapped = (name: string, id: number, type: unknown) =>
    field(name, type, { 'delta.columnMapping.id': id, 'delta.columnMapping.physicalName': name });
  const nested = struct(mapped('l', 4, { type: 'array', elementType: 'decimal(4,1)' }));
  const configuration = { 'delta.columnMapping.mode': 'id', 'delta.enableInCommitTimestamps': 'true' };
  const schema = struct(mapped('n', 1, 'long'), mapped('p', 2, 'integer'), mapped('s', 3, nested));
  const whole = [
    { commitInfo: { operation: 'WRITE', timestamp: 1, inCommitTimestamp: 1, operationMetrics: { n: '1' } } },
    protocol('columnMapping', 'deletionVectors'),
    { metaData: { id: 'one', schemaString: schema, partitionColumns: ['p'], configuration } },
    add('a', { size: 9, partitionValues: { p: '7' }, stats: { numRecords: 3 }, deletionVector: vectorOf(1) }),
  ];
  const placesIn = (node: unknown): string[][] =>
    typeof node === 'object' && node !== null
      ? Object.entries(node).flatMap(([key, child]) => [[key], ...placesIn(child).map((rest) => [key, ...rest])])
      : [];
  const textOf = (actions: unknown[]) =>
    actions
      .map((action) =>
        JSON.stringify(action, (key, held) => (['schemaString', 'stats'].includes(key) ? JSON.stringify(held) : held)),
      )
      .join('\n');

  const table = tempFolder();
  beforeAll(async () => {
    const ids = 'field_ids {n: 1, s: {__duckdb_field_id: 3, l: 4}}';
    await addRows(table, 'a', 'select i * 1000 as n, {l: [100.5]} as s from range(3) t(i)', ids);
    mkdirSync(join(table, '_delta_log'));
  });

  /** Every reader of the log ends, with sane figures or with an error of ours. */
  async function readEveryWay(content: string | Buffer) {
    writeFileSync(commitPath(table, 0), content);
    const source = await liveSource(table);
    const readers = [
      async () => {
        const opened = await open(engine, table);
        return [opened.rows === (await textRows(engine, opened)).length ? opened.rows : NaN];
      },
      async () => Object.values((await summarize(engine, source, [0])).summaries[0]!.totals),
      async () => (await operations(source, -1, 0)).map(({ timestamp }) => Math.abs(Date.parse(timestamp))),
      async () => (await dataCommits(engine, source, 0)).map(({ timeMs }) => new Date(timeMs).getTime()),
      async () => [await versionAt(source, { id: 'one', configuration }, Date.now())],
    ];
    let answers = 0;
    for (const read of readers) {
      const figures = await read().catch((error) =>
        error.name === 'DriftlineError' ? undefined : Promise.reject(error),
      );
      expect(figures?.filter((figure) => !(Number.isSafeInteger(figure) && figure >= 0)) ?? []).toEqual([]);
      if (figures) answers++;
    }
    return answers;
  }

  test('is whole to begin with', async () => expect(await readEveryWay(textOf(whole))).toBe(5));

  test('with any value in any place gives sane figures or a clear error', () =>
    fc.assert(
      fc.asyncProperty(fc.constantFrom(...placesIn(whole)), odd, async (place, value) => {
        const actions = structuredClone(whole);
        place.slice(0, -1).reduce((node: any, key) => node[key], actions)[place.at(-1)!] = value;
        await readEveryWay(textOf(actions));
      }),
      runs(100),
    ));

  test('with any byte in any place gives sane figures or a clear error', () =>
    fc.assert(
      fc.asyncProperty(fc.noBias(fc.nat(textOf(whole).length - 1)), fc.nat(255), async (at, byte) => {
        await readEveryWay(Buffer.from(textOf(whole)).fill(byte, at, at + 1));
      }),
      runs(40),
    ));
});

describe('a partition value', () => {
  const table = tempFolder();
  beforeAll(() => addRows(table, 'a', 'select 1 n'));
  async function valueOf(type: string, p: string) {
    rmSync(join(table, '_delta_log'), { recursive: true, force: true });
    const head = metaData([field('n', 'long'), field('p', type)], { partitionColumns: ['p'] });
    commit(table, protocol(), head, add('a', { partitionValues: { p } }));
    return (await textRows(engine, await open(engine, table)))[0]![1];
  }

  const moment = fc.date({ min: new Date('0001-01-01'), max: new Date('9999-12-31'), noInvalidDate: true });
  const times = moment.map((date) => `${date.toISOString().slice(0, -1)}001`);
  const written = fc.oneof(
    fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n).map((n) => ['long', `${n}`, `${n}`]),
    fc.bigInt(1n, 10n ** 35n).map((n) => ['decimal(38,2)', `-${n}.5`, `-${n}.50`]),
    fc.string({ unit: 'grapheme', minLength: 1 }).map((text) => ['string', text, text]),
    times.map((time) => ['date', time.slice(0, 10), time.slice(0, 10)]),
    times.map((time) => ['timestamp', `${time}Z`, time.replace('T', ' ')]),
    times.map((time) => ['timestamp_ntz', time.replace('T', ' '), time.replace('T', ' ')]),
  );

  test('as the protocol writes it is read exactly', () =>
    fc.assert(
      fc.asyncProperty(written, async ([type, text, value]) => expect(await valueOf(type!, text!)).toBe(value)),
      runs(20),
    ));

  test.each([
    ['decimal(20,18)', '0E-18', '0.000000000000000000'],
    ['decimal(20,10)', '1.5E-7', '0.0000001500'],
    ['decimal(4,1)', '1.500', '1.5'],
    ['decimal', '12', '12'],
    ['double', '1.0E10', '10000000000.0'],
    ['float', '-Infinity', '-inf'],
    ['integer', '7.0', '7'],
  ])('of %s that is written %s is %s', async (type, text, value) => expect(await valueOf(type, text)).toBe(value));

  test.each([
    ['integer', '1.5'],
    ['integer', '0x10'],
    ['long', '1_000'],
    ['decimal(4,1)', '1.25'],
    ['decimal(4,1)', '1E-2'],
    ['byte', '128'],
  ])('of %s that is written %s is refused, and not rounded', async (type, text) => {
    await expect(valueOf(type, text)).rejects.toMatchObject({
      code: 'corrupt_file',
      message: expect.stringContaining(text),
    });
  });
});
