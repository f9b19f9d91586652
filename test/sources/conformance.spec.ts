import { copyFileSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { diffTables } from '#diff';
import { Engine, sql } from '#engine';
import {
  filesOf,
  openTable,
  pinTable,
  sourceOf,
  SOURCES,
  tellsRows,
  versionName,
  versionOf,
  type Table,
} from '#sources';
import { newPostgresDatabase, onServer, postgresUrl } from '../support/databases.js';
import { addRows, commit, field, metaData, protocol, remove } from '../support/delta-commits.js';
import { writeDuckdb } from '../support/duckdb.js';
import { tempFolder } from '../support/folders.js';
import { column, IcebergWriter } from '../support/iceberg-writer.js';
import { describeIf } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';
import { newProject } from '../support/project.js';
import { toy } from '../support/toy-source.js';
import { newTrinoSchema, onTrino, trinoUrl } from '../support/trino.js';

SOURCES.push(toy);

/** Writes the words as the columns `id`, from 1, and `word`, over any that were there. It gives the reference. */
type Write = (words: string[]) => Promise<string>;

const select = (words: string[]) =>
  `select cast(id as bigint) as id, word from (values ${words.map((word, at) => `(${at + 1}, '${word}')`).join()}) t(id, word)`;

const inFile = (name: string, write: (path: string, words: string[]) => unknown, suffix = '') => {
  return async (): Promise<Write> => {
    const path = join(tempFolder(), name);
    return async (words) => (await write(path, words), path + suffix);
  };
};

/** For each format, a new place for a table. */
const PLACES: Record<string, () => Promise<Write>> = {
  toy: inFile('t.toy', (path, words) => writeFileSync(path, words.join('\n'))),
  parquet: inFile('t.parquet', (path, words) => writeParquet(path, select(words))),
  csv: inFile('t.csv', (path, words) =>
    writeFileSync(path, ['id,word', ...words.map((word, at) => `${at + 1},${word}`)].join('\n')),
  ),
  duckdb: inFile('t.db', (path, words) => writeDuckdb(path, `create or replace table t as ${select(words)}`), '#t'),
  delta: inFile('t', async (path, words) => {
    const [name, head] = existsSync(path)
      ? ['1.parquet', [remove('0.parquet')]]
      : ['0.parquet', [protocol(), metaData([field('id', 'long'), field('word', 'string')])]];
    commit(path, ...head, await addRows(path, name, select(words)));
  }),
  async iceberg() {
    const table = new IcebergWriter(join(tempFolder(), 't'), [column(1, 'id', 'long'), column(2, 'word', 'string')]);
    return async (words) => (table.commit([await table.data(select(words), words.length)], table.live), table.folder);
  },
  async postgres() {
    const url = await newPostgresDatabase();
    return async (words) => {
      await onServer(`drop table if exists t; create table t as ${select(words)}`, url);
      return `${url}#t`;
    };
  },
  async trino() {
    const schema = await newTrinoSchema();
    return async (words) => {
      await onTrino(`drop table if exists ${schema}.t`, `create table ${schema}.t as ${select(words)}`);
      return `${trinoUrl}/memory#${schema}.t`;
    };
  },
};

const SERVERS: Record<string, string | undefined> = { postgres: postgresUrl, trino: trinoUrl };

const [BEFORE, AFTER] = [
  ['ant', 'bee', 'cat'],
  ['ant', 'bat', 'cat', 'dog'],
];
const ONE_CHANGED_ONE_ADDED = { added: 1, removed: 0, changed: 1 };

const wordsOf = async (engine: Engine, table: Table) =>
  (await engine.rows<{ c1: string }>(sql`select c1 from ${table.relation()} order by c0`)).map(({ c1 }) => c1);

for (const source of SOURCES) {
  const newPlace = PLACES[source.format]!;
  const written = async (words: string[]) => (await newPlace())(words);

  describeIf(
    !source.server || SERVERS[source.format],
    `a ${source.format} server`,
    `the source ${source.format}`,
    () => {
      test('takes its own references, and gives a pin that survives JSON and is the same until a write', () =>
        Engine.with({}, async (engine) => {
          const write = await newPlace();
          const pinOf = (reference: string) => pinTable(engine, reference, { stamped: true });
          const reference = await write(BEFORE);
          const pin = await pinOf(reference);
          expect(sourceOf(pin)).toBe(source);
          expect(tellsRows(pin)).toBe(true);
          expect(JSON.parse(JSON.stringify(pin))).toEqual(await pinOf(reference));
          expect(await pinOf(await write(AFTER))).not.toEqual(pin);
        }));

      test('describes its table, numbers its rows, and reads only the files that are asked for', () =>
        Engine.with({}, async (engine) => {
          const table = await openTable(engine, await pinTable(engine, await written(BEFORE)));
          expect(table.columns.map(({ name, type }) => `${name} ${type.kind}`)).toEqual(['id integer', 'word text']);
          expect([table.rows, table.files.map(({ rows }) => rows)]).toEqual([3, [3]]);
          expect(await wordsOf(engine, table)).toEqual(BEFORE);
          const numbered = table.relation({ position: true, anyOrder: true });
          const positions = await engine.rows(sql`select position::integer as at from ${numbered} order by 1`);
          expect(positions).toEqual([{ at: 0 }, { at: 1 }, { at: 2 }]);
          expect(await engine.rows(sql`from ${table.relation({ files: [] })}`)).toEqual([]);
          expect(table.asStored !== undefined).toBe(source.rowsIn === 'columnar');
        }));

      test('opens from copies of its files, on another engine, after the table is written again', async () => {
        const [write, store] = [await newPlace(), tempFolder()];
        const copied = await Engine.with({}, async (engine) => {
          const pin = await pinTable(engine, await write(BEFORE));
          const files = (await filesOf(engine, pin)).map((file, at) => {
            copyFileSync(file.location, join(store, String(at)));
            return { ...file, location: join(store, String(at)) };
          });
          return { ...pin, files };
        });
        await write(AFTER);
        expect(await Engine.with({}, async (engine) => wordsOf(engine, await openTable(engine, copied)))).toEqual(
          BEFORE,
        );
      });

      test('has versions in its pins if it says so, and keeps by pin only then', () =>
        Engine.with({}, async (engine) => {
          const pin = await pinTable(engine, await written(BEFORE));
          expect(versionOf(pin) !== undefined).toBe(source.versions !== undefined);
          expect(source.keeps === 'copy' || source.versions !== undefined).toBe(true);
        }));

      test('is diffed against Parquet', async () => {
        const [left, right] = [await (await PLACES.parquet!())(BEFORE), await written(AFTER)];
        expect(await diffTables(left, right, { key: ['id'] })).toMatchObject({
          right: { format: source.format, rows: 4 },
          rows: ONE_CHANGED_ONE_ADDED,
        });
      });

      test('is checked against its own earlier run', async () => {
        const [write, project] = [await newPlace(), await newProject('')];
        project.configure({ pipelines: { shop: { nodes: { words: { key: ['id'] } } } } });
        await project.run({ words: { table: await write(BEFORE) } });
        await project.run({ words: { table: await write(AFTER) } });
        expect((await project.compare(1, 2)).nodes).toMatchObject([{ table: { rows: ONE_CHANGED_ONE_ADDED } }]);
      });

      const { versions } = source;
      if (!versions) return;

      test('tells its past from its log', () =>
        Engine.with({}, async (engine) => {
          const write = await newPlace();
          const first = await pinTable(engine, await write(BEFORE));
          const last = await pinTable(engine, await write(AFTER));
          const numbers = (items: { version: number | string }[]) => items.map(({ version }) => version);
          const [from, to] = [versionName(first), versionName(last)];
          const latest = { by: 'stepsBack', steps: 0 } as const;
          expect(await wordsOf(engine, await openTable(engine, first))).toEqual(BEFORE);
          expect(await versions.pin(engine, last.uri, { by: 'stepsBack', steps: 1 })).toEqual(first);
          expect(numbers((await versions.list(engine, last.uri, latest, { limit: 5 })).items)).toEqual([to, from]);
          expect(numbers(await versions.writerTimes(last.uri))).toEqual([to, from]);
          expect((await versions.states(engine, last)).map(({ pins }) => pins[0])).toEqual([first, last]);
          expect(numbers(await versions.operations(engine, first, last))).toEqual([to]);
          expect((await versions.summarize(engine, last.uri, [latest])).summaries).toMatchObject([{ rows: 4 }]);
          const kinds = [];
          for await (const { transition } of (await versions.past(engine, last)).transitions())
            kinds.push(transition.kind);
          expect(kinds).toEqual(['changed', 'created']);
        }));
    },
  );
}
