import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql, Engine } from '#engine';
import { LONGEST_CHAIN, nodesOf, SnapshotStore, type History } from '#history';
import { blame } from '#blame';
import { backtestPipeline, openKept, pinOfRows } from '#pipeline';
import { afterCheck, pruneHistory, shrinkHistory } from '#retention';
import { openTable, pinTable, type Table } from '#sources';
import { statObject } from '#storage';
import { describeDatabases } from '../support/databases.js';
import { tempFolder } from '../support/folders.js';
import { describeStores, withEnv } from '../support/object-stores.js';
import { writeParquet } from '../support/parquet.js';
import { newProject } from '../support/project.js';
import { pick, seeded } from '../support/random-pipelines.js';

const QUIET = { rules: { rowCount: 'off' } };
/** Wide enough for a few rows to make a file that is worth a difference. */
const NOISE = `list_reduce([md5(i || '-' || n) for n in range(16)], lambda a, b: a || b) as noise`;
/** On each day, three rows have a price that they have on no other. */
const onDay = (day: number, more = '') =>
  `select i as id, if(i // 3 = ${day}, -1, i)::double as price, ${NOISE} ${more} from range(200) t(i)`;

/** Everything that a reader is given. Text tells -0 from 0. */
async function contentOf(engine: Engine, table: Table) {
  const { columns, warnings, storage = [], files } = table;
  const rows = await engine.rows(
    sql`select columns(*)::varchar from ${table.relation({ address: true })} order by address`,
  );
  return {
    columns,
    warnings,
    storage: new Set(storage.map((one) => JSON.stringify(one))),
    files: files.map(({ path, rows: count }) => [path, count]),
    rows,
  };
}

async function newShop(databaseUrl = '', config: object = QUIET) {
  const project = await newProject(databaseUrl, config);
  const { history, folder } = project;
  const written = new Map<number, unknown>();
  const query = (text: string) => history.read((db) => db.query(text));
  const recordOf = async (id: number) => {
    const run = await project.find(id);
    return (await history.read((db) => nodesOf(db, run)))[0] as Parameters<typeof openKept>[2];
  };
  const read = (id: number) =>
    Engine.with({}, async (engine) => contentOf(engine, await openKept(engine, history, await recordOf(id))));
  return {
    ...project,
    query,
    recordOf,
    /** Checks a run whose first node is `t`, and remembers what that table held. */
    async check(nodes: Record<string, any>) {
      const report = await project.run(nodes);
      const table = await Engine.with({}, async (engine) =>
        contentOf(
          engine,
          await openTable(engine, await pinTable(engine, join(folder, nodes['t'].table ?? 't.parquet'))),
        ),
      );
      written.set(written.size + 1, table);
      return report;
    },
    shrink: async (through: History = history) => shrinkHistory({ ...(await project.context()), history: through }),
    prune: async (now = new Date(), dryRun = false) => pruneHistory(await project.context(), now, { dryRun }),
    async expectReadable(ids: Iterable<number> = written.keys()) {
      for (const id of ids) expect(await read(id)).toEqual(written.get(id));
    },
    /** The runs whose first file is in the store as it was copied. */
    async wholeRuns() {
      const whole = [];
      for (const id of written.keys()) {
        const { rows } = (await recordOf(id)).snapshot;
        if (rows.kept === 'copied' && (await statObject(history.snapshots.locationOf(rows.files[0]!.hash))))
          whole.push(id);
      }
      return whole;
    },
  };
}

async function afterDays(days: number, databaseUrl = '', config: object = QUIET) {
  const shop = await newShop(databaseUrl, config);
  for (let day = 1; day <= days; day++) await shop.check({ t: onDay(day) });
  return shop;
}

const bytesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .reduce((sum, entry) => sum + statSync(join(entry.parentPath, entry.name)).size, 0);

test.each([1, 2])(
  'every pair of random runs compares as it does when all are whole: seed %i',
  async (seed) => {
    const random = seeded(seed);
    const nodes = { t: { key: 'id' }, bag: { mode: 'multiset' }, list: { mode: 'position' } };
    const shop = await newShop('', { ...QUIET, pipelines: { shop: { nodes } } });
    const some = () => `hash(id, ${random(1e6)}) % 25 = 0`;
    const edits = [
      () =>
        `select * replace (if(${some()}, ['0', '-0', 'nan', null, '1.5'][id % 5 + 1]::double, price) as price) from t`,
      () => `select * replace (if(${some()}, {a: ['-0'::double], m: map {'k': id}}, nested) as nested) from t`,
      () => `from t where not ${some()}`,
      () => `from t union all from t where ${some()}`,
      () => `from t union all select * replace (id + ${1000 * (1 + random(99))} as id) from t where ${some()}`,
      () => `from t order by hash(id, ${random(1e6)})`,
      () => `select ${random(9)} as added${random(1e6)}, * from t`,
      () => `select * replace (price::float as price) from t`,
      () => `select * replace (loaded + interval 1 day as loaded) from t`,
    ];
    let query = `select i as id, 0::double as price, {a: [0::double], m: map {'k': i}} as nested, ${NOISE},
    timestamp '2026-01-01' as loaded from range(500) t(i)`;
    const [lake, whole] = [join(shop.folder, 'lake'), tempFolder()];
    const RUNS = 5;
    for (let run = 1; run <= RUNS; run++) {
      for (let edit = 0; edit < 2; edit++) query = `with t as (${query}) (${pick(random, edits)()})`;
      rmSync(lake, { recursive: true, force: true });
      for (const part of [0, 1])
        await writeParquet(
          join(lake, `part=${part}/${seed === 1 ? 'data' : run}.parquet`),
          `from (${query}) where id % 2 = ${part}`,
        );
      await shop.check({ t: { table: 'lake' }, bag: { table: 'lake' }, list: { table: 'lake' } });
      await shop.accept(run);
      cpSync(shop.history.snapshots.root, whole, { recursive: true });
      if (random(3) > 0 || run === RUNS) await shop.shrink();
    }
    expect(await shop.wholeRuns()).toEqual([RUNS - 1, RUNS]);
    await shop.expectReadable();

    const everyPair = async () => {
      const tables = [];
      for (let from = 1; from < RUNS; from++)
        for (let to = from + 1; to <= RUNS; to++)
          tables.push(...(await shop.compare(from, to)).nodes.map(({ table }) => table));
      return tables;
    };
    const fromDifferences = await everyPair();
    cpSync(whole, shop.history.snapshots.root, { recursive: true, force: false });
    expect(await shop.wholeRuns()).toHaveLength(RUNS);
    expect(fromDifferences).toEqual(await everyPair());
    expect(new Set(fromDifferences.map((table) => table?.rows && table.rows.mode))).toEqual(
      new Set(['keyed', 'multiset', 'position']),
    );
  },
  180_000,
);

test.each([
  [
    'zeros that change their sign',
    (day: number) => `, if(i % 50 = ${day}, '-0', '0')::float as z, [z] as zs, {z: z} as s`,
    '',
  ],
  ['equal intervals', (day: number) => `, if(i % 50 = ${day}, interval 1 month, interval 30 days) as span`, ''],
  [
    'a column of NULLs',
    (day: number) => `, null::${day === 1 ? 'date' : 'integer'} as nothing, null::text as never`,
    '',
  ],
  ['a column that is new in every row', (day: number) => `, hash(i, ${day}) as batch`, ''],
  ['INT96', () => `, timestamp_ns '2026-01-01 00:00:00.000000001' as t`, 'write_timestamp_as_int96 true'],
  [
    'other types',
    () => `, epoch_ms(i)::timestamp_ms as ms, 1.5::decimal(30, 2) as wide, md5(i::text)::uuid as u, 'a'::blob as b, i::utinyint as tiny,
      to_timestamp(i) as zoned, time '01:02:03' as clock, '{}'::json as j, 'infinity'::date as never`,
    'parquet_version v2, compression gzip',
  ],
])('a difference keeps %s', async (_, columns, options) => {
  const shop = await newShop();
  for (const day of [1, 2, 3, 4]) {
    await writeParquet(join(shop.folder, 't.parquet'), onDay(day, columns(day)), options);
    await shop.check({ t: {} });
    await shop.accept(day);
  }
  await shop.shrink();
  expect(await shop.wholeRuns()).toEqual([3, 4]);
  await shop.expectReadable([1, 2]);
});

test.each([
  ['has no rows in common with the next', (day: number) => `select ${NOISE} from range(${day}000, ${day}200) t(i)`],
  ['would come back with another type', (day: number) => onDay(day, `, [epoch_ms(i)::timestamp_ms] as times`)],
])('a file that %s stays whole', async (_, query) => {
  const shop = await newShop();
  for (const day of [1, 2, 3]) await shop.check({ t: query(day) });
  expect(await shop.shrink()).toBe(0);
  await shop.expectReadable([1]);
});

test('a difference keeps a long table with no key, repeated rows and a new order each day', async () => {
  const shop = await newShop();
  for (const day of [1, 2, 3, 4]) {
    const rows = `select md5((i % 6000)::text) as token, i % 500 = ${day} as odd from range(7000) t(i) order by hash(i, ${day})`;
    await writeParquet(join(shop.folder, 't.parquet'), rows, 'row_group_size 2048');
    await shop.check({ t: {} });
  }
  expect(await shop.shrink()).toBe(2);
  await shop.expectReadable([1, 2]);
});

test('the pinned run and the last sound one stay whole', async () => {
  const shop = await afterDays(3, '', { rules: { rowCount: { fail: '5%' } } });
  shop.configure({ rules: { rowCount: { fail: '5%' } }, pipelines: { shop: { baseline: '1' } } });
  for (const day of [4, 5, 6])
    expect(await shop.check({ t: `${onDay(day)} limit 180` })).toMatchObject({ status: 'fail' });
  await shop.shrink();
  expect(await shop.wholeRuns()).toEqual([1, 3, 5, 6]);
  shop.configure({ pipelines: { shop: {} } });
  await shop.accept(6);
  await shop.check({ t: `${onDay(7)} limit 180` });
  await shop.shrink();
  expect(await shop.wholeRuns()).toEqual([6, 7]);
  await shop.expectReadable();
});

test('a table that goes back to an earlier state makes no ring', async () => {
  const shop = await newShop();
  for (const day of [1, 2, 3, 1, 2, 4, 5]) {
    await shop.check({ t: onDay(day) });
    await shop.shrink();
  }
  expect(await shop.wholeRuns()).toEqual([6, 7]);
  await shop.expectReadable();
});

test('blame and a backtest give the same answers afterwards', async () => {
  const shop = await afterDays(4, '', { pipelines: { shop: { nodes: { t: { key: 'id' } } } } });
  const context = await shop.context();
  const answers = async () => [
    await blame(context, join(shop.folder, 't.parquet'), { where: 'id = 4' }),
    await backtestPipeline(context, 'shop', { limit: 10 }),
  ];
  const whole = await answers();
  expect(await shop.shrink()).toBe(2);
  expect(await answers()).toEqual(whole);
});

test('an engine that runs elsewhere finds a rebuilt file in the store, until that is pruned', async () => {
  const shop = await afterDays(3);
  await shop.shrink();
  const files = shop.storedFiles();
  await Engine.with({}, async (engine) => {
    const record = await shop.recordOf(1);
    const pin = await pinOfRows(engine, shop.history, record, { engine: 'spark' });
    await shop.prune(new Date('2026-01-10'));
    expect(pin.files![0]!.location).toContain(shop.history.snapshots.root);
    const local = await contentOf(engine, await openKept(engine, shop.history, record));
    expect(await contentOf(engine, await openTable(engine, pin))).toEqual(local);
  });
  await shop.prune(new Date('2026-01-10'));
  expect(shop.storedFiles()).toEqual(files);
});

test('a run whose difference is lost is compared by its profile', async () => {
  const shop = await afterDays(3);
  await shop.shrink();
  const [{ parts }] = await shop.query('select parts from file_differences');
  writeFileSync(shop.history.snapshots.locationOf(JSON.parse(parts).recipe), 'damaged');
  expect((await shop.compare(1, 3)).nodes[0]!.table!.warnings.map(({ code }) => code)).toEqual([
    'rows_unavailable',
    'statistics_differ',
  ]);
});

test('a chain ends in a whole copy before it grows too long', async () => {
  const shop = await newShop();
  for (let day = 1; day <= LONGEST_CHAIN + 4; day++) await shop.check({ t: onDay(day) });
  await shop.shrink();
  expect(await shop.wholeRuns()).toEqual([LONGEST_CHAIN + 1, LONGEST_CHAIN + 3, LONGEST_CHAIN + 4]);
  expect(bytesIn(shop.history.snapshots.root)).toBeLessThan(5 * statSync(join(shop.folder, 't.parquet')).size);
  await shop.expectReadable([1, LONGEST_CHAIN + 2]);
}, 180_000);

test('a check rewrites a few copies of each node, and so catches up', async () => {
  const shop = await afterDays(7);
  const check = async (day: number) => afterCheck(await shop.context(), [await shop.check({ t: onDay(day) })]);
  expect(await check(8)).toEqual([]);
  expect(await shop.wholeRuns()).toEqual([5, 6, 7, 8]);
  await check(9);
  expect(await shop.wholeRuns()).toEqual([8, 9]);
  await shop.expectReadable([1, 5]);
});

test('a database that is put back to before a check still has the rows of every run', async () => {
  const shop = await withEnv({ DRIFTLINE_SNAPSHOT_URL: tempFolder() }, () => newShop());
  const check = async (day: number) => afterCheck(await shop.context(), [await shop.check({ t: onDay(day) })]);
  for (const day of [1, 2, 3, 4]) await check(day);
  const [file, saved] = [join(shop.folder, '.driftline/history.db'), join(tempFolder(), 'history.db')];
  cpSync(file, saved);
  await check(5);
  await afterCheck(await shop.context(), [await shop.run({ other: 'select 1 as id' }, { pipeline: 'other' })]);
  expect(await shop.wholeRuns()).toEqual([3, 4, 5]);
  writeFileSync(file, readFileSync(saved));
  expect(await shop.query('select id from runs order by id')).toEqual(['1', '2', '3', '4'].map((id) => ({ id })));
  await shop.expectReadable([1, 2, 3, 4]);
});

/** Stops a rewriting in each of its transactions in turn, before that commits. As after a crash, it writes nothing more. */
async function stopAtEachStep(shop: Awaited<ReturnType<typeof newShop>>) {
  const { history } = shop;
  const stopped = Object.assign(new Error('stopped'), { code: 'STOPPED' });
  let step = 0;
  for (let outcome: unknown = stopped; outcome === stopped; step++) {
    await shop.check({ t: onDay(step + 3) });
    let writes = 0;
    const write: History['write'] = (work) =>
      history.write(async (db) => {
        if (writes > step) throw stopped;
        const result = await work(db);
        if (writes++ === step) throw stopped;
        return result;
      });
    const snapshots = new SnapshotStore(history.snapshots.root, { ...history, write }, 0o700);
    outcome = await shop.shrink({ ...history, write, snapshots }).catch((error: unknown) => error);
    expect([stopped, 1]).toContain(outcome);
    await shop.expectReadable([step + 1]);
    await shop.query(`update file_uses set "leasedUntil" = '2000' where "leasedUntil" is not null`);
    await shop.prune(new Date('2026-01-20'));
    await shop.shrink();
    expect(await shop.wholeRuns()).toEqual([step + 2, step + 3]);
  }
  await shop.expectReadable([1]);
  return step;
}

describeDatabases('differences', (newDatabaseUrl) => {
  test('pruning any run leaves the others readable, and the last takes every file with it', async () => {
    const shop = await afterDays(6, await newDatabaseUrl());
    await shop.shrink();
    const keep = async (maxRuns: number, baseline?: string) => {
      shop.configure({ retention: { rows: { maxRuns, maxAge: '99999d' } }, pipelines: { shop: { baseline } } });
      const foretold = await shop.prune(new Date('2026-02-01'), true);
      expect(await shop.prune(new Date('2026-02-01'))).toEqual({ ...foretold, dryRun: false });
      return foretold;
    };
    expect(await keep(1, '2')).toMatchObject({ snapshots: 4, files: 2 });
    await shop.expectReadable([2, 6]);
    await keep(1);
    await shop.expectReadable([6]);
    expect(shop.storedFiles()).toHaveLength(1);
    expect(await shop.query('select hash from file_differences union all select uuid from shrunk_snapshots')).toEqual(
      [],
    );
  });

  test('a whole copy stays for as long as it is read', async () => {
    const shop = await afterDays(3, await newDatabaseUrl());
    await Engine.with({}, async (engine) => {
      const table = await openKept(engine, shop.history, await shop.recordOf(1));
      expect(await shop.shrink()).toBe(0);
      expect((await contentOf(engine, table)).rows).toHaveLength(200);
    });
    expect(await shop.shrink()).toBe(1);
  });

  test('a file of a long list stays whole while that list is read, and is pruned with it', async () => {
    const shop = await newShop(await newDatabaseUrl());
    for (let part = 1; part <= 33; part++)
      await writeParquet(join(shop.folder, `lake/${part}.parquet`), onDay(part + 3));
    for (const day of [1, 2, 3]) {
      await writeParquet(join(shop.folder, 'lake/0.parquet'), onDay(day));
      await shop.check({ t: { table: 'lake' } });
    }
    await Engine.with({}, async (engine) => {
      await openKept(engine, shop.history, await shop.recordOf(1));
      expect(await shop.shrink()).toBe(0);
    });
    expect(await shop.shrink()).toBe(1);
    await shop.prune(new Date('2026-01-10'));
    await shop.expectReadable([1]);
    await shop.prune(new Date('2026-06-01'));
    await shop.expectReadable([3]);
    expect(shop.storedFiles()).toHaveLength(34);
  });

  test('it may run beside itself, checks, comparisons and pruning', async () => {
    const shop = await afterDays(4, await newDatabaseUrl());
    const expected = (await shop.compare(1, 3)).nodes[0]!.table;
    for (const day of [5, 6]) {
      const [compared] = await Promise.all([
        shop.compare(1, 3),
        shop.shrink(),
        shop.check({ t: onDay(day) }),
        shop.shrink(),
        shop.prune(new Date('2026-01-10')),
      ]);
      expect(compared.nodes[0]!.table).toEqual(expected);
    }
    await shop.shrink();
    expect(await shop.wholeRuns()).toEqual([5, 6]);
    await shop.expectReadable();
  });

  test(
    'stopping at any step loses nothing',
    async () => expect(await stopAtEachStep(await afterDays(2, await newDatabaseUrl()))).toBeGreaterThan(6),
    180_000,
  );
});

describeStores(
  'differences',
  (store) => {
    test(
      'stopping at any step loses nothing',
      () =>
        withEnv({ ...store.env, DRIFTLINE_SNAPSHOT_URL: store.root() }, async () =>
          expect(await stopAtEachStep(await afterDays(2))).toBeGreaterThan(6),
        ),
      180_000,
    );
  },
  ['S3'],
);
