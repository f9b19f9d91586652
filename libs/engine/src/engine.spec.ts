import { existsSync, mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { Engine, join, literal, name, sql, value, type Sql } from './index.js';
import { defaultMemoryLimit } from './memory-share.js';
import { removeAbandoned } from './scratch-folder.js';

const awkward = `a"b'c; --$1 \\`;

test('a query that cannot fit in memory is an error with advice', async () => {
  const query = Engine.with({ memoryLimit: '10MB' }, (small) =>
    small.run(sql`select list(i) from range(50000000) t(i)`),
  );
  await expect(query).rejects.toMatchObject({ code: 'out_of_memory' });
});

test('names, values and literals stay text', async () => {
  const query = sql`select ${join([sql`${value(awkward)} as ${name(awkward)}`, sql`${literal(awkward)} as b`])}`;
  expect(await Engine.with({}, (engine) => engine.rows(query))).toEqual([{ [awkward]: awkward, b: awkward }]);
});

test('binds lists, bytes and wide integers, and a fragment used twice', async () => {
  const big = value(2n ** 53n + 1n);
  const query = sql`select len(${value([])})::int as n, hex(${value(Buffer.of(255))}) as b, ${big} + ${big} as sum`;
  expect(await Engine.with({}, (engine) => engine.rows(query))).toEqual([{ n: 0, b: 'FF', sum: '18014398509481986' }]);
});

test('aborting stops a query that would not end, and the scratch folder goes', async () => {
  const controller = new AbortController();
  const engine = await Engine.open({ signal: controller.signal });
  const endless = engine.rows(sql`select max(hash(i)) from range(1_000_000_000_000) t(i)`);
  controller.abort(new Error('stopped'));
  await expect(endless).rejects.toThrow('stopped');
  await engine.close();
  expect(existsSync(engine.scratchFolder)).toBe(false);
});

test('a begun query is read after others have run, and one that is never read does not hold up closing', async () => {
  const rows = await Engine.with({}, async (engine) => {
    const sum = await engine.begin(sql`select sum(i)::int from range(1000) t(i)`);
    const first = await engine.rows(sql`select 1 as one`);
    const second = (await sum()).getRows();
    await engine.begin(sql`select max(hash(i)) from range(1_000_000_000_000) t(i)`);
    return [first, second];
  });
  expect(rows).toEqual([[{ one: 1 }], [[499_500]]]);
});

test('aborting stops the wait for a begun query', async () => {
  const controller = new AbortController();
  const waiting = Engine.with({ signal: controller.signal }, async (engine) => {
    const endless = (await engine.begin(sql`select max(hash(i)) from range(1_000_000_000_000) t(i)`))();
    controller.abort(new Error('stopped'));
    await endless;
  });
  await expect(waiting).rejects.toThrow('stopped');
});

test('a memory limit that is not one is refused', async () => {
  await expect(Engine.open({ memoryLimit: 'lots' })).rejects.toMatchObject({ code: 'invalid_option' });
});

async function drain(engine: Engine, query: Sql) {
  let batches = 0;
  for await (const _ of engine.words(query)) batches++;
  return batches;
}

test('aborting stops words between two batches that are far apart', async () => {
  const controller = new AbortController();
  const reading = Engine.with({ signal: controller.signal }, async (engine) => {
    const query = sql`select i::ubigint from range(1_000_000_000_000) t(i) where i < 3_000_000 or hash(i) = 1`;
    let rows = 0;
    for await (const [words] of engine.words(query)) {
      rows += words!.length / 2;
      if (rows > 100_000) setImmediate(() => controller.abort(new Error('stopped')));
    }
  });
  await expect(reading).rejects.toThrow('stopped');
});

test('words reports a failure that comes after the first batches', async () => {
  const query = sql`select if(i = 3_000_000, error('broken'), i)::ubigint from range(4_000_000) t(i)`;
  await expect(Engine.with({}, (engine) => drain(engine, query))).rejects.toThrow('broken');
});

test('words explains a want of memory', async () => {
  const query = sql`select hash(list(i)) from range(50_000_000) t(i)`;
  const reading = Engine.with({ memoryLimit: '10MB' }, (engine) => drain(engine, query));
  await expect(reading).rejects.toMatchObject({ code: 'out_of_memory' });
});

test.each([
  [1024, 1, '580MiB'],
  [4096, 4, '664MiB'],
  [256, 1, '64MiB'],
])('%i MiB among %i engines leaves each %s', (mebibytes, engines, limit) => {
  expect(defaultMemoryLimit(mebibytes * 2 ** 20, engines)).toBe(limit);
});

test('only scratch folders that are old and have no process are cleared away', async () => {
  await Engine.with({}, async ({ scratchFolder: parent }) => {
    const [old, dead] = [new Date(Date.now() - 2 * 3_600_000), 2 ** 30];
    const kept = {
      'driftline-demo': old,
      [`driftline-scratch-${process.ppid}-living`]: old,
      [`driftline-scratch-${dead}-recent`]: new Date(),
    };
    for (const [folder, time] of Object.entries({ ...kept, [`driftline-scratch-${dead}-killed`]: old })) {
      mkdirSync(`${parent}/${folder}/spill`, { recursive: true });
      utimesSync(`${parent}/${folder}`, time, time);
    }
    await removeAbandoned(parent);
    expect(readdirSync(parent).sort()).toEqual(Object.keys(kept).sort());
  });
});
