import { linkSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { diffTables } from '#diff';
import { Engine } from '#engine';
import { openTable } from '#sources';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';

const fileOf = (query: string) => writeParquet(join(tempFolder(), 't.parquet'), query);
const columns = (count: number, value: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => `${value(index)} as c${index}`).join();

test.each([`it's "q"`, 'a.b c', '*', '[1]', 'a@v1', 'a#b', 'größe 名', '?'])(
  '%s works as a name and as a path',
  async (text) => {
    const folder = tempFolder();
    const name = `"${text.replaceAll('"', '""')}"`;
    const [left, right] = [join(folder, text, 'l', `${text}.parquet`), join(folder, text, 'r', text)];
    await writeParquet(left, `select 1 as ${name}, {${name}: 1} as s`);
    await writeParquet(join(right, `${text}.parquet`), `select 1 as ${name}, {${name}: 2} as s`);
    await writeParquet(join(folder, '1', 'l', '1.parquet'), 'select 0 as decoy');
    expect(await diffTables(left, right, { key: [text], where: `${name} = 1 and s.${name} > 0` })).toMatchObject({
      samples: { changed: [{ key: { [text]: 1 }, before: { s: { [text]: 1 } }, after: { s: { [text]: 2 } } }] },
    });
  },
);

test('2,000 columns', async () => {
  const table = (last: string) =>
    fileOf(
      `select ${columns(2000, (at) => (at === 1999 ? last : ['i', 'i::text', 'i / 2'][at % 3]!))} from range(20) t(i)`,
    );
  const { rows } = await diffTables(await table('i'), await table('i % 19'), { key: ['c0'] });
  expect(rows).toMatchObject({ changed: 1, unchanged: 19, changedByColumn: { c1999: 1 } });
}, 120_000);

test('10,000 files', async () => {
  const [one, folder] = [await fileOf('select 1 as v'), tempFolder()];
  for (let index = 0; index < 10_000; index++) {
    mkdirSync(join(folder, `id=${index}`));
    linkSync(one, join(folder, `id=${index}`, 'part.parquet'));
  }
  const right = await fileOf('select i as id, if(i = 7, 2, 1) as v from range(10000) t(i)');
  expect(await diffTables(folder, right, { key: ['id'] })).toMatchObject({
    left: { files: 10_000 },
    rows: { changed: 1, unchanged: 9999 },
  });
}, 120_000);

test('a 50 MB cell', async () => {
  const table = (end: string) => fileOf(`select 1 as id, repeat('x', 50000000) || '${end}' as v`);
  const diff = await diffTables(await table('a'), await table('b'), { key: ['id'] });
  expect(diff.rows).toMatchObject({ changed: 1 });
  expect(JSON.stringify(diff).length).toBeLessThan(10_000);
}, 120_000);

test.each([
  ['columns', `select ${columns(5001, () => '1')}`],
  ['levels of lists and maps', `select null::double${'[]'.repeat(17)} as l`],
  ['levels of nesting', `select null::${'struct(a '.repeat(65)}int${')'.repeat(65)} as s`],
])('too many %s are refused', async (what, query) => {
  const path = await fileOf(query);
  expect((await diffTables(path, path)).error).toEqual({
    code: 'limit_exceeded',
    message: expect.stringContaining(what),
  });
});

test('too many files are refused before any is read', async () => {
  const files = Array.from({ length: 100_001 }, () => ({ path: 'a', location: 'absent', bytes: 0, stamp: '' }));
  const opened = Engine.with({}, (engine) => openTable(engine, { format: 'parquet', uri: 't', files }));
  await expect(opened).rejects.toMatchObject({ code: 'limit_exceeded' });
});
