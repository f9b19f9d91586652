import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { tallyNode } from '#profile';
import { sql } from '#engine';
import { NodeConfig } from '#model';
import { openTable, pinTable } from '#sources';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';
import { newProject } from '../support/project.js';
import { queryTables } from '../support/query-tables.js';

const { engine } = queryTables();
const root = tempFolder();
const OLD_ROWS = 100_100;
const node = NodeConfig.parse({ key: 'id', mask: ['secret', 'hidden'] });

/** `shift` moves the values, and `kinds` is how many `grade` has. */
const rows = (from: number, count: number, shift = 0, kinds = 3) => `
  select case when i % 50000 <> 7 then i end id, ['é', '😀', '｡'][i % 3 + 1] || i % ${kinds} grade,
    ((i % 9 - 4 + ${shift}) / 4)::decimal(9, 2) step, (i * 7919 % 100003 / 100 - 300 + ${shift})::decimal(12, 2) price,
    case when i % 1001 = ${shift} then 'nan'::double when i % 5 > 0 then sin(i) + ${shift} end score,
    timestamp '1969-12-31' + to_seconds(i - ${shift} * 1000) seen, 's' || i secret, i % 2 hidden,
    case when i >= ${OLD_ROWS} then i % 2 = 0 end late
  from range(${from}, ${from + count}) t(i)`;

const open = async (folder: string) => openTable(engine(), await pinTable(engine(), folder));

async function profiled(folder: string, before?: any, settings = node) {
  const table = await open(folder);
  const previous = before && { ...before, files: async () => before.table.files };
  // As the history stores it.
  return { ...JSON.parse(JSON.stringify(await tallyNode(engine(), table, settings, { previous }))), table };
}

const folder = join(root, 'table');
let first: any;
beforeAll(async () => {
  await writeParquet(join(folder, 'a.parquet'), rows(0, OLD_ROWS));
  first = await profiled(folder);
}, 60_000);
afterEach(() => ['b', 'c'].forEach((file) => rmSync(join(folder, `${file}.parquet`), { force: true })));

test('a large table has the counts, bounds and estimates that plain SQL gives', async () => {
  const [plain] = await engine().rows<any>(sql`
    select approx_count_distinct(c3)::int estimate, sum(c3)::double total, min(c3) low, sum(c2)::double steps,
      stddev_pop(c2) spread, quantile_disc(c2::double, 0.25) quartile, max(c1) grade from ${first.table.relation()}`);
  const [, grade, step, price] = first.profile.columns;
  expect(price).toMatchObject({ distinct: Math.min(plain.estimate, OLD_ROWS), min: plain.low });
  expect([price.numeric.sum, step.numeric.sum, step.numeric.quantiles[4], grade.max]).toEqual([
    plain.total,
    plain.steps,
    plain.quartile,
    plain.grade,
  ]);
  expect(step.numeric.stddev).toBeCloseTo(plain.spread, 10);
  expect(first.profile.repeatedKeys).toBe(2);
  expect(JSON.stringify(first.tally)).not.toMatch(/"s\d+"/);
});

test('a profile merged from appended files is the fresh one, but for rounding and quantiles', async () => {
  const append = fc.record({
    from: fc.constantFrom(OLD_ROWS - 40, 200_000, 300_010),
    count: fc.constantFrom(0, 1, 3000, 20_000),
    shift: fc.integer({ min: 0, max: 500 }),
    kinds: fc.constantFrom(3, 50, 2000),
  });
  const property = fc.asyncProperty(append, append, async (...appends) => {
    rmSync(join(folder, 'c.parquet'), { force: true });
    let merged = first;
    for (const [index, { from, count, shift, kinds }] of appends.entries()) {
      await writeParquet(join(folder, `${'bc'[index]}.parquet`), rows(from, count, shift, kinds));
      merged = await profiled(folder, merged);
    }
    expect(merged.tally.rowsRead).toBe(OLD_ROWS);
    const fresh = (await profiled(folder)).profile;
    const exact = ({ columns, ...profile }: any) => ({
      ...profile,
      columns: columns.map((column: any) => ({
        ...column,
        numeric: column.numeric && [column.numeric.count, column.type.kind === 'float' || column.numeric.sum],
      })),
    });
    expect(exact(merged.profile)).toEqual(exact(fresh));
    for (const [index, { numeric }] of fresh.columns.entries()) {
      if (!numeric) continue;
      const found = merged.profile.columns[index].numeric;
      for (const moment of ['sum', 'mean', 'stddev']) expect(found[moment] / numeric[moment]).toBeCloseTo(1, 9);
      for (const [at, quantile] of found.quantiles.entries()) {
        expect(quantile).toBeGreaterThanOrEqual(numeric.quantiles[at - 1] ?? -Infinity);
        expect(quantile).toBeLessThanOrEqual(numeric.quantiles[at + 1] ?? Infinity);
      }
    }
  });
  await fc.assert(property, { seed: 8, numRuns: 4, endOnFailure: true });
}, 120_000);

test('the same files are not read again, unless the settings differ', async () => {
  const unreadable = { ...first.table, relation: () => sql`(select error('read'))` };
  expect((await tallyNode(engine(), unreadable, node, { previous: first })).profile).toEqual(first.profile);
  const masked = await profiled(folder, first, NodeConfig.parse({ mask: 'grade' }));
  expect([masked.profile.repeatedKeys, masked.profile.columns[1].max]).toEqual([null, null]);
});

test('a table that lost a file is read whole', async () => {
  await writeParquet(join(folder, 'b.parquet'), rows(200_000, 10));
  const before = await profiled(folder, first);
  await writeParquet(join(folder, 'b.parquet'), rows(300_000, 20));
  const after = await profiled(folder, before);
  expect([after.tally.rowsRead, after.profile.columns[0].max]).toEqual([OLD_ROWS + 20, '300019']);
});

test('a large file is stored whole under its hash', async () => {
  const shop = await newProject('', { pipelines: { shop: { nodes: { orders: { key: 'id' } } } } });
  const { history } = await shop.context();
  const source = join(folder, 'a.parquet');
  const bytes = readFileSync(source);
  expect(bytes.length).toBeGreaterThan(2 ** 20);
  const pinned = first.table.pin.files;
  const { hash } = (await history.snapshots.add('holder', pinned, []))[0]!;
  expect(hash).toBe(createHash('sha256').update(bytes).digest('hex'));
  expect(readFileSync(history.snapshots.locationOf(hash)).equals(bytes)).toBe(true);
  await expect(history.snapshots.add('holder', [{ ...pinned[0], stamp: 'older' }], [])).rejects.toMatchObject({
    code: 'snapshot_superseded',
  });
  expect(readdirSync(join(history.snapshots.root, '00')).filter((file) => file.endsWith('.partial'))).toEqual([]);
});
