import { join } from 'node:path';
import { jest } from '@jest/globals';
import fc from 'fast-check';
import { RoaringBitmap32, roaringLibraryInitialize } from 'roaring-wasm';
import z85 from 'z85';
import { compareTables, differingRows } from '#diff';
import { literal, printedSql, sql } from '#engine';
import type { DiffOptions } from '#model';
import type { Handling } from '#query';
import { KeyPairing } from '../../libs/engines/src/duckdb/shortcuts/hashes/key-pairing.js';
import { add, commit, field, metaData, protocol, remove } from '../support/delta-commits.js';
import { NAMES, queryOf, scenarios } from '../support/edited-tables.js';
import { tempFolder } from '../support/folders.js';
import { propertyRuns } from '../support/property-runs.js';
import { queryTables } from '../support/query-tables.js';
import { open } from '../support/table-rows.js';

const { engine } = queryTables();

async function write(path: string, query: string) {
  await engine().run(sql`copy (${printedSql(query)}) to ${literal(path)} (format parquet, row_group_size 2048)`);
  return path;
}

async function folderOf(queries: string[]) {
  const folder = tempFolder();
  for (const [index, query] of queries.entries()) await write(join(folder, `${index}.parquet`), query);
  return folder;
}

/** Gives the diff by every shortcut, once it has been seen to be the reference query's. */
async function agreed(left: string, right: string, options: DiffOptions, { everyRow = false, uniqueKeys = {} } = {}) {
  const tables = [await open(engine(), left), await open(engine(), right)] as const;
  const diffBy = async (given: Handling) => {
    const shown: unknown[] = [];
    const inspect = async (found: any) => {
      for await (const batch of differingRows(found, 100)) shown.push(...batch);
    };
    const handling = { ...given, inspect: everyRow ? inspect : undefined };
    return { ...(await compareTables(engine(), 't', ...tables, options, handling)), shown };
  };
  const [short, full] = [await diffBy({ shortcuts: 'all', uniqueKeys }), await diffBy({ shortcuts: 'none' })];
  // What is known only from files that were proved equal may go unmentioned.
  const isWhole = short.work?.skipped.files === 0;
  const answer = ({ warnings, explanations, rows, ...rest }: typeof short) => ({
    ...rest,
    work: undefined,
    rows: rows && { ...rows, suggestedKey: undefined },
    ...(isWhole && { warnings, explanations }),
  });
  expect(answer(short)).toEqual(answer(full));
  return short;
}

test('no shortcut changes the answer for any type of value', async () => {
  const property = fc.asyncProperty(scenarios, fc.nat(2), async ({ kinds, left, right, keyColumns }, mode) => {
    // A running number makes the key unique in the third mode, and the rows after an edit differ.
    const side = (rows: number[][], which: 0 | 1) =>
      folderOf([
        `select ${mode === 2 ? 'row_number() over () as n,' : ''} * from (${queryOf(kinds, rows, which, NAMES)})`,
      ]);
    await agreed(await side(left, 0), await side(right, 1), { key: [[], NAMES.slice(0, keyColumns), ['n']][mode] });
  });
  await fc.assert(property, { seed: 8, numRuns: propertyRuns(30), endOnFailure: true });
});

test('pairing by the hashes of keys changes no answer for any type of value, with or without a filter', async () => {
  const paired = jest.spyOn(KeyPairing.prototype, 'leftOver');
  // The second tells -0 from 0, and one type from another.
  const wheres = fc.constantFrom(undefined, '"A" is not null', `"A"::text not like '%-%'`);
  const property = fc.asyncProperty(scenarios, fc.boolean(), wheres, async (scenario, isNumbered, where) => {
    // Among so many equal rows the others are few.
    const side = (rows: number[][], which: 0 | 1) =>
      folderOf([
        `from (select ${isNumbered ? '(row_number() over ())::text' : `''`} as tag, *
            from (${queryOf(scenario.kinds, rows, which, NAMES)})
          union all by name select 'equal ' || i as tag from range(4000) t(i)) order by hash(tag, ${which})`,
      ]);
    paired.mockClear();
    await agreed(await side(scenario.left, 0), await side(scenario.right, 1), {
      key: ['tag', ...(isNumbered ? [] : NAMES.slice(0, scenario.keyColumns))],
      where: where && `tag like 'equal %' or ${where}`,
    });
    expect(paired).toHaveBeenCalledTimes(1);
  });
  await fc.assert(property, { seed: 8, numRuns: propertyRuns(12), endOnFailure: true });
});

/** Three row groups' worth of rows from `first`. */
const block = (first: number) => `
  select i as id, 'name ' || i as name, (i % 7)::int as qty, i / 8 as score, ['DE', 'JP', 'US'][1 + i % 3] as country,
    if(i % 9 = 0, null, [{a: i % 4}]) as nested
  from range(${first}, ${first + 5000}) t(i)`;

const EDITS: Record<string, (rows: string) => string> = {
  none: (rows) => rows,
  update: (rows) => `select * replace (qty + (id % 500 = 1)::int as qty) from (${rows})`,
  segment: (rows) => `select * replace (if(country = 'JP', qty * 100, qty) as qty) from (${rows})`,
  late: (rows) => `select * replace (if(id % 5000 = 4999, [], nested) as nested) from (${rows})`,
  jitter: (rows) => `select * replace (score * if(id % 700 = 1, 2, 1 + 1e-13) as score) from (${rows})`,
  remove: (rows) => `from (${rows}) where not (id % 5000 > 4500 and country = 'US')`,
  append: (rows) => `(${rows}) union all (select * replace (id + 50000 as id) from (${rows}) limit 40)`,
  repeat: (rows) => `(${rows}) union all (select * replace (id % 5000 as id) from (${rows}) limit 3)`,
  shuffle: (rows) => `from (${rows}) order by hash(id)`,
};
const edited = (first: number, edits: string[]) => edits.reduce((rows, edit) => EDITS[edit]!(rows), block(first));

test('no shortcut changes the answer for any edit of files and row groups', async () => {
  const edits = fc.array(fc.constantFrom(...Object.keys(EDITS)), { maxLength: 2 });
  const options = fc.constantFrom<DiffOptions>(
    { key: ['id'] },
    { key: ['id'], exclude: ['qty'] },
    { key: ['country', 'name'] },
    { key: ['id'], mask: ['id'] },
    { mode: 'position' },
    {},
  );
  const files = fc.array(edits, { minLength: 1, maxLength: 2 });
  const property = fc.asyncProperty(files, options, fc.nat(4), async (byFile, given, turn) => {
    const left = await folderOf(byFile.map((_, index) => block(5000 * index)));
    const right = await folderOf(byFile.map((some, index) => edited(5000 * index, some)));
    const isUnique = turn > 2 && byFile.every((some) => !some.includes('repeat') && some.join() !== 'append,append');
    await agreed(left, right, given, {
      everyRow: turn === 0,
      uniqueKeys: isUnique ? { left: ['id'], right: ['id'] } : {},
    });
  });
  await fc.assert(property, { seed: 8, numRuns: propertyRuns(30), endOnFailure: true });
});

test('no shortcut changes the answer under a filter, which edited rows may move across', async () => {
  const edits = fc.array(fc.constantFrom(...Object.keys(EDITS)), { maxLength: 2 });
  const where = fc.constantFrom('qty <> 2', `country <> 'JP' or score > 300`, 'id > 4000', 'len(nested) = 1', 'false');
  const options = fc.constantFrom<DiffOptions>(
    { key: ['id'] },
    { key: ['name'] },
    { key: ['id'], exclude: ['qty'] },
    { mode: 'position' },
    {},
  );
  const files = fc.array(edits, { minLength: 1, maxLength: 2 });
  const property = fc.asyncProperty(files, options, where, fc.nat(4), async (byFile, given, condition, turn) => {
    const left = await folderOf(byFile.map((_, index) => block(5000 * index)));
    const right = await folderOf(byFile.map((some, index) => edited(5000 * index, some)));
    await agreed(left, right, { ...given, where: condition }, { everyRow: turn === 0 });
  });
  await fc.assert(property, { seed: 8, numRuns: propertyRuns(20), endOnFailure: true });
});

// The update raises qty in 10 rows: in two from 1 to 2, and in one from 2 to 3.
test.each<[string, DiffOptions, object, string[]]>([
  ['a compared column', { where: 'qty <> 2' }, { added: 1, removed: 2, changed: 7 }, ['hashes']],
  ['an excluded one', { where: 'qty <> 2', exclude: ['qty'] }, { added: 1, removed: 2, changed: 0 }, ['hashes']],
  ['an unchanged one', { where: `country <> 'JP'` }, { added: 0, removed: 0, changed: 6 }, ['chunks']],
])('a row that moves across a filter is added or removed: on %s', async (_, options, rows, shortcuts) => {
  const [left, right] = [await folderOf([block(0)]), await folderOf([edited(0, ['update'])])];
  expect(await agreed(left, right, { key: ['id'], ...options })).toMatchObject({ rows, work: { shortcuts } });
});

test('a filter that keeps a stretch of one file spares the other rows', async () => {
  const side = (edits: string[]) => folderOf([edited(0, edits), edited(5000, edits)]);
  const diff = await agreed(await side([]), await side(['update', 'remove']), {
    key: ['id'],
    where: 'qty >= 0 and id >= 9000',
  });
  expect(diff).toMatchObject({ left: { rows: 1000 }, rows: { changed: 2 }, work: { decoded: { files: 2 } } });
  expect(diff.work?.decoded.rows).toBe(diff.left!.rows + diff.right!.rows);
});

test.each([
  ['few', 100, [], 0],
  ['many', 110_000, ['log'], 220_000],
])(
  'under a filter, the report says whether a shared file of %s rows was compared',
  async (_, rows, shortcuts, skipped) => {
    const folder = tempFolder();
    await write(join(folder, 'kept'), `from range(${rows}) t(id)`);
    await write(join(folder, 'added'), 'from range(-10, 0) t(id)');
    commit(folder, protocol(), metaData([field('id', 'long')]), add('kept'));
    commit(folder, add('added'));
    const tables = [await open(engine(), `${folder}@v0`), await open(engine(), folder)] as const;
    expect(await compareTables(engine(), 't', ...tables, { key: ['id'], where: 'id % 2 = 0' })).toMatchObject({
      rows: { added: 5, removed: 0, changed: 0, unchanged: rows / 2 },
      work: { shortcuts, skipped: { rows: skipped } },
    });
  },
);

test('no shortcut changes the answer for a text key, with a few rows edited, copied or moved to another file', async () => {
  const ids = fc.uniqueArray(fc.nat(2999), { maxLength: 3 }).map((some) => `id in (${[-1, ...some].join()})`);
  const edits = fc.record({ qty: ids, nested: ids, score: ids, removed: ids, added: ids });
  const copies = fc.constantFrom('none', 'none', 'left', 'right', 'both', 'shared');
  const key = fc.constantFrom(['name'], ['name', 'country']);
  const property = fc.asyncProperty(edits, copies, key, fc.nat(3), async (some, copied, columns, turn) => {
    const rows = (first: number) =>
      `(select * replace (if(id = 9, null, md5(name)) as name) from (${block(first)}) where id % 5000 < 3000)`;
    const copy = (side: string) =>
      [side, 'both'].includes(copied) || (copied === 'shared' && side === 'right')
        ? `union all (from ${rows(copied === 'shared' ? 5000 : 0)} where id % 5000 in (7, 9))`
        : '';
    const after = `select * replace (qty + (${some.qty})::int as qty, if(${some.nested}, [], nested) as nested,
        score * if(${some.score}, 1 + 1e-13, 1) as score) from ${rows(0)} where not ${some.removed}
      union all select * replace (id || '' as name) from ${rows(0)} where ${some.added} ${copy('right')}`;
    const left = await folderOf([`from ${rows(0)} ${copy('left')}`, rows(5000)]);
    const right = await folderOf([`from (${after}) order by hash(id)`, rows(5000)]);
    const diff = await agreed(left, right, { key: columns }, { everyRow: turn === 0 });
    expect(diff.work?.shortcuts).toEqual(['bytes', 'hashes']);
    expect(diff.warnings.map(({ code }) => code)).toEqual(copied === 'none' ? [] : ['duplicate_keys']);
  });
  await fc.assert(property, { seed: 8, numRuns: propertyRuns(15), endOnFailure: true });
});

test.each([
  [[], ['bytes'], { files: 0, rows: 0, columns: 0 }],
  [['update'], ['chunks'], { files: 2, rows: 10_000, columns: 2 }],
  [['segment'], ['chunks'], { files: 2, rows: 10_000, columns: 2 }],
  [['jitter'], ['chunks'], { files: 2, rows: 10_000, columns: 2 }],
  [['late'], ['chunks'], { files: 2, rows: 1808, columns: 2 }],
  [['remove'], ['chunks', 'hashes'], { files: 2, rows: 1642, columns: 6 }],
  [['update', 'shuffle'], ['hashes'], { files: 2, rows: 10_000, columns: 6 }],
])('after the edits %j, the report says what it decoded', async (edits, shortcuts, decoded) => {
  const { work } = await agreed(await folderOf([block(0)]), await folderOf([edited(0, edits)]), { key: ['id'] });
  expect(work).toMatchObject({ shortcuts, decoded });
});

test('the report names no row hashes where so many rows differ that all are compared by value', async () => {
  const right = await folderOf([`select * replace (qty + 1 as qty) from (${edited(0, ['shuffle'])})`]);
  expect((await agreed(await folderOf([block(0)]), right, {})).work?.shortcuts).toEqual([]);
});

test.each([
  ['an equal copy', 'from r where id = 7'],
  ['a changed copy', 'select * replace (9 as qty) from r where id = 7'],
  ['two changed copies of a changed row', 'select * replace (9 as qty) from r where id = 1'],
  ['a new key twice', 'select * replace (9999 as id) from r where id < 2'],
])('%s among shuffled rows is a repeated key', async (_, extra) => {
  const right = await folderOf([
    `with r as (${edited(0, ['update'])}) from (from r union all ${extra}) order by hash(id)`,
  ]);
  expect((await agreed(await folderOf([block(0)]), right, { key: ['id'] })).warnings).toHaveLength(1);
});

test.each([
  ['beside one that they show', ['id'], 'qty + (id = 5)::int', { qty: 1, nested: 1 }],
  ['alone, under a text key', ['name'], 'qty', { nested: 1 }],
])('a changed column that the first rows do not show is found, %s', async (_, key, qty, changedByColumn) => {
  const rows = `(${block(0).replace('5000', '40000')})`;
  const right = `select * replace (${qty} as qty, if(id = 39998, [], nested) as nested) from ${rows} where id <> 3`;
  const diff = await agreed(await folderOf([`from ${rows}`]), await folderOf([right]), { key });
  expect(diff.rows).toMatchObject({ removed: 1, changedByColumn });
});

test('two columns that swap their values, of which the first rows show one changing, have both changed', async () => {
  const rows = (a: string, b: string, from: number) =>
    folderOf([`select md5(i::text) as k, ${a} as a, ${b} as b from range(${from}, 40000) t(i)`]);
  const [left, right] = [await rows('1', '2', 0), await rows('if(i in (5, 39998), 2, 1)', 'if(i = 39998, 1, 2)', 1)];
  expect((await agreed(left, right, { key: ['k'] })).rows?.changedByColumn).toEqual({ a: 2, b: 1 });
});

test.each([
  ['a number that rises', 'i', ['k']],
  ['a number that falls', '-i', ['k']],
  ['a text that rises', `printf('%05d', i)`, ['k']],
  ['a text that rises only as a number', 'i::text', ['k']],
  ['two columns', 'i // 10', ['k', 'j']],
  ['two columns, of which the second rises', 'i // 10', ['j', 'k']],
  ['a number that ends in NULL', 'nullif(i, 4999)', ['k']],
])('rows in step are sampled in the order of a key that is %s', async (_, k, key) => {
  const rows = (v: string, f: string) => `select ${k} as k, i % 10 as j, ${v} as v, ${f} as f from range(5000) t(i)`;
  const left = await folderOf([rows('i', 'i / 8 + 1')]);
  const right = await folderOf([rows('i + (i % 97 = 52)::int', '(i / 8 + 1) * if(i % 2 = 0, 1 + 1e-13, 1)')]);
  expect(await agreed(left, right, { key })).toMatchObject({ rows: { changed: 52 }, work: { shortcuts: ['chunks'] } });
});

test.each([
  ['falls', 'if(i = 4500, -1, i)', []],
  ['repeats', 'if(i = 4500, 7, i)', ['duplicate_keys']],
])('rows in step whose key rises at first and then %s', async (_, id, warnings) => {
  const rows = (v: string) => folderOf([`select ${id} as id, ${v} as v from range(5000) t(i)`]);
  const diff = await agreed(await rows('i'), await rows('i + (i % 500 = 0)::int'), { key: ['id'] });
  expect([diff.rows?.changed, diff.warnings.map(({ code }) => code)]).toEqual([10, warnings]);
});

test.each<[DiffOptions, number]>([
  [{}, 70],
  [{ rtol: 0, atol: 1 }, 68],
  [{ rtol: 3, atol: 0 }, 60],
])('floats in step, finite or not, are as close as the reference query finds under %j', async (tolerance, changed) => {
  const floats = `unnest(['-inf', '-1e308', 0, 1, 1.000000000001, 1e308, 'inf', 'nan', null]::double[])`;
  const rows = (v: string) =>
    folderOf([
      `select row_number() over (order by a, b) as id, ${v} as v from (select ${floats} a), (select ${floats} b) order by id`,
    ]);
  const diff = await agreed(await rows('a'), await rows('b'), { key: ['id'], ...tolerance });
  expect(diff).toMatchObject({ rows: { changed }, work: { shortcuts: ['chunks'] } });
});

test('whole floats in step are never within the default tolerance', async () => {
  const rows = (step: string) => folderOf([`select i as id, 1e15::double + ${step} as v from range(100) t(i)`]);
  const diff = await agreed(await rows('0'), await rows('i % 2 + (i % 4 = 2)::int / 2'), { key: ['id'] });
  expect(diff).toMatchObject({ rows: { changed: 50, withinTolerance: 25 }, work: { shortcuts: ['chunks'] } });
});

test('a new row that repeats a key of the rows in step is reported', async () => {
  const tail = `from (${block(0)}) where id >= 4096 union all (select * replace (7 as id) from (${block(0)}) limit 1)`;
  const right = await folderOf([`from (${edited(0, ['update'])}) where id < 4096 union all (${tail})`]);
  const diff = await agreed(await folderOf([block(0)]), right, { key: ['id'] });
  expect(diff).toMatchObject({ warnings: [{ code: 'duplicate_keys' }], work: { shortcuts: ['chunks', 'hashes'] } });
});

test.each([
  ['sorted files in another order', 'i', ['id']],
  ['files that share one id far from their first rows', 'if(i = 119999, 59999, i)', ['code']],
])('a key is suggested for %s only if all their rows bear it out', async (_, id, suggestedKey) => {
  const side = async (v: number) => {
    const file = (from: number) =>
      `select ${id} as id, 'c' || i as code, (i = 7)::int * ${v} as v from range(${from}, ${from + 60_000}) t(i)`;
    return open(engine(), await folderOf([file(60_000), file(0)]));
  };
  const { rows } = await compareTables(engine(), 't', await side(0), await side(1), {});
  expect(rows).toMatchObject({ added: 1, removed: 1, suggestedKey });
});

test('few changed rows beside equal files are compared by value', async () => {
  const rows = (last: string) => ['from range(60000) t(id)', `from range(60000, ${last}) t(id)`];
  const tables = [
    await open(engine(), await folderOf(rows('60100'))),
    await open(engine(), await folderOf(rows('60090'))),
  ] as const;
  expect(await compareTables(engine(), 't', ...tables, { key: ['id'] })).toMatchObject({
    rows: { added: 0, removed: 10, changed: 0, unchanged: 60_090 },
    work: { shortcuts: ['bytes'] },
  });
});

test('a key that repeats across an equal file and a changed one is reported', async () => {
  const left = await folderOf([block(0), block(5000)]);
  const right = await folderOf([block(0), edited(5000, ['repeat'])]);
  expect((await agreed(left, right, { key: ['id'] })).warnings).toMatchObject([{ code: 'duplicate_keys' }]);
});

test.each([
  ['decimals of another scale', '9.50::decimal(9,2)', '950::decimal(9,0)'],
  ['a date and its number', `date '1970-01-05'`, '4::int'],
  ['an empty list and a list of NULL', '[]::int[]', '[null]::int[]'],
  ['128-bit numbers', '0.00::decimal(38,2)', '-0.01::decimal(38,2)'],
])('%s differ, though their bytes or hashes agree', async (_, before, after) => {
  const [left, right] = [
    await folderOf([`select 1 as id, ${before} as v`]),
    await folderOf([`select 1 as id, ${after} as v`]),
  ];
  expect((await agreed(left, right, {})).rows).toMatchObject({ added: 1, removed: 1 });
});

test.each([
  ['removed', 0, 1],
  ['added', 1, 0],
])('a row of zeros, whose hash in DuckDB is 0, is %s', async (outcome, leftFrom, rightFrom) => {
  const rows = (from: number) => folderOf([`select i as id, i % 7 as v from range(${from}, 5000) t(i)`]);
  const diff = await agreed(await rows(leftFrom), await rows(rightFrom), { key: ['id'] });
  expect(diff.rows).toMatchObject({ [outcome]: 1, unchanged: 4999 });
});

test('texts that differ only in every eighth byte differ', async () => {
  const texts = (from: number) =>
    folderOf([
      `select 'abcdefg' || chr(a::int) || 'hijklmn' || chr(b::int) as v from range(${from}, ${from + 30}) x(a), range(48, 120) y(b)`,
    ]);
  expect((await agreed(await texts(48), await texts(53), {})).rows).toMatchObject({ added: 360, removed: 360 });
});

async function vectorOf(rows: number[]) {
  if (rows.length === 0) return {};
  await roaringLibraryInitialize();
  const head = Buffer.alloc(16);
  head.writeUInt32LE(1681511377);
  head.writeUInt32LE(1, 4);
  const bitmap = new RoaringBitmap32(rows);
  const bytes = Buffer.concat([head, bitmap.serialize('portable')]);
  const pathOrInlineDv = z85.encode(Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4));
  return { deletionVector: { storageType: 'i', pathOrInlineDv, sizeInBytes: bytes.length, cardinality: rows.length } };
}

test('no shortcut changes the answer for Delta versions with deletion vectors and keys that repeat across files', async () => {
  const row = fc.tuple(fc.option(fc.nat(5), { freq: 15 }), fc.nat(1));
  const state = fc.option(fc.subarray([0, 1]), { freq: 4 });
  const file = fc.record({
    band: fc.nat(5),
    rows: fc.array(row, { minLength: 2, maxLength: 3 }),
    before: state,
    after: fc.oneof(state, fc.constant('same' as const)),
  });
  const property = fc.asyncProperty(
    fc.array(file, { minLength: 2, maxLength: 4 }),
    fc.boolean(),
    fc.boolean(),
    fc.constantFrom(undefined, undefined, 'v = 0'),
    async (files, keyed, isText, where) => {
      // Their order in UTF-8 is not that in UTF-16, and a decoder drops a byte order mark.
      const spelt = (id: number) => `'${['a', 'z', 'é', '\uFEFFb', '\uFF21', '😀', '😁', '😂'][id >> 2]}${id % 4}'`;
      const idOf = (id: number | null) => (id === null ? 'null' : isText ? spelt(id) : id);
      const folder = tempFolder();
      const [first, second]: object[][] = [
        [protocol('deletionVectors'), metaData([field('id', isText ? 'string' : 'long'), field('v', 'long')])],
        [{ commitInfo: {} }],
      ];
      for (const [index, { band, rows, before, after }] of files.entries()) {
        const values = rows.map(
          ([id, v]) => `(${idOf(id === null ? id : band * 4 + id)}::${isText ? 'text' : 'bigint'}, ${v}::bigint)`,
        );
        await write(join(folder, `${index}`), `from (values ${values.join()}) t(id, v)`);
        if (before) first!.push(add(`${index}`, await vectorOf(before)));
        if (after === 'same' || String(after) === String(before)) continue;
        if (before) second!.push(remove(`${index}`, await vectorOf(before)));
        if (after) second!.push(add(`${index}`, await vectorOf(after)));
      }
      commit(folder, ...first!);
      commit(folder, ...second!);
      await agreed(`${folder}@v0`, folder, { key: keyed ? ['id'] : [], where });
    },
  );
  await fc.assert(property, { seed: 5, numRuns: propertyRuns(30), endOnFailure: true });
});

test.each([
  ['in another range', ['a', 'b'], ['c', 'd'], 0],
  ['that is the least of its file', ['a', 'c'], ['c', 'd'], 1],
  ['that begins with a byte order mark', ['z', '\uFEFFa'], ['\uFEFFa', '😀'], 1],
  ['that lies between the bounds in UTF-8, and not in UTF-16', ['\uFF21', '😀'], ['\uFF22', '\uFF21'], 1],
  ['that is longer than its bounds', ['a', 'é'.repeat(400)], ['é'.repeat(400), 'ü'], 1],
  ['that is NULL', ['a', null], ['c', null], 1],
])('a shared file and a new one, with a text key %s', async (_, kept, added, warnings) => {
  const folder = tempFolder();
  const file = async (name: string, keys: (string | null)[]) => {
    await write(
      join(folder, name),
      `select unnest([${keys.map((key) => (key === null ? 'null' : `'${key}'`)).join()}]) as id`,
    );
    return add(name);
  };
  commit(folder, protocol(), metaData([field('id', 'string')]), await file('kept', kept));
  commit(folder, await file('added', added));
  const diff = await agreed(`${folder}@v0`, folder, { key: ['id'] });
  expect(diff.warnings).toHaveLength(warnings);
});
