import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectHistory, nodesOf } from '#history';
import { loadConfig } from '#config';
import { Run } from '#model';
import { checkDescribedRun, takeRun } from '#pipeline';
import { afterCheck, pruneHistory } from '#retention';
import { statObject } from '#storage';
import { checkRun } from '../../index.js';
import { driftline } from '../support/cli.js';
import { describeDatabases } from '../support/databases.js';
import { tempFolder } from '../support/folders.js';
import { projectRoot } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';
import { newProject, orders } from '../support/project.js';
import { loadIntoPostgres, tablesIn } from '../support/stored-history.js';

const inDays = (days: number) => new Date(Date.now() + days * 86_400_000);
const keeping = (rows: number, history: number) => ({
  retention: { rows: { maxRuns: rows, maxAge: '99999d' }, history: { maxRuns: history, maxAge: '99999d' } },
});

describeDatabases('upkeep', (newDatabaseUrl) => {
  async function setUp(config: object) {
    const project = await newProject(await newDatabaseUrl(), config);
    const column = async (query: string): Promise<any[]> =>
      (await project.history.read((db) => db.query(query))).map((row: object) => Object.values(row)[0]);
    const writeParts = (from: number, to: number) => {
      mkdirSync(join(project.folder, 'parts'), { recursive: true });
      for (let id = from; id < to; id++) writeFileSync(partOf(id), `id,price\n${id},5\n`);
    };
    const partOf = (id: number) => join(project.folder, `parts/${1000 + id}.csv`);
    return {
      ...project,
      column,
      writeParts,
      partOf,
      count: async (table: string) => Number((await column(`select count(*) from ${table}`))[0]),
      runIds: () => column('select id from runs order by "startedAt"'),
      check: async (size: number, fields = {}, now = new Date()) =>
        afterCheck(await project.context(), [await project.run({ orders: orders(size) }, fields)], now),
    };
  }

  describe('a long list of files', () => {
    const PARTS = { orders: { table: 'parts', key: ['id'] } };

    test('is stored once, read back whole, and pruned with the last run that has it', async () => {
      const shop = await setUp(keeping(1, 2));
      const { run, count, writeParts, partOf, history, find } = shop;
      const prune = async () => {
        const foretold = await pruneHistory(await shop.context(), new Date(), { dryRun: true });
        expect(await pruneHistory(await shop.context(), new Date())).toEqual({ ...foretold, dryRun: false });
        return foretold;
      };
      const nodeOf = async (id: number) => (await find(id).then((one) => history.read((db) => nodesOf(db, one))))[0]!;
      writeParts(0, 40);
      await run(PARTS);
      const [pieces, uses] = [await count('list_pieces'), await count('file_uses')];
      await run(PARTS);
      expect([await count('list_pieces'), await count('file_uses')]).toEqual([pieces, uses + 3]);
      expect(Math.max(...(await shop.column('select length(pin) from nodes')))).toBeLessThan(500);

      writeParts(40, 42);
      rmSync(partOf(7));
      expect((await run(PARTS)).nodes[0]!.table!.rows).toMatchObject({ added: 2, removed: 1, changed: 0 });
      expect((await shop.compare(1, 3)).nodes[0]!.table!.rows).toMatchObject({ added: 2, removed: 1 });
      expect(await prune()).toMatchObject({ runs: 1, snapshots: 1, files: 1 });
      expect(shop.storedFiles()).toHaveLength(41);
      const second = await nodeOf(2);
      expect(second.pin!.files!.map(({ path }) => path)).toEqual(
        Array.from({ length: 40 }, (_, id) => `${1000 + id}.csv`),
      );
      expect(second.snapshot!.rows).toEqual({ kept: 'none' });

      for (let id = 8; id < 18; id++) rmSync(partOf(id));
      for (const id of [4, 5]) await run(PARTS).then(() => shop.accept(id));
      await run(PARTS);
      await prune();
      expect([await count('list_pieces'), await count('file_uses'), shop.storedFiles().length]).toEqual([0, 31, 31]);
    });

    test('of a queued run is read back whole', async () => {
      const { writeParts, context, history, find } = await setUp({});
      writeParts(0, 40);
      await takeRun(
        await context(),
        Run.parse({ pipeline: 'shop', id: '1', nodes: [{ name: 'orders', table: 'parts' }] }),
      );
      await pruneHistory(await context(), inDays(2));
      const [node] = await find(1).then((run) => history.read((db) => nodesOf(db, run)));
      expect(node!.pin!.files).toHaveLength(40);
    });

    test('is held by a snapshot that wants it while it is being pruned', async () => {
      const { writeParts, partOf, history, context, storedFiles, count } = await setUp({});
      writeParts(0, 80);
      const files = [];
      for (let id = 0; id < 80; id++)
        files.push({ path: `${id}`, location: partOf(id), ...(await statObject(partOf(id)))! });
      const known = await history.snapshots.add('holder 0', files, []);
      for (let round = 1; round <= 6; round++) {
        await history.write((db) => db.query(`delete from file_uses where holder like 'holder%'`));
        const pruning = pruneHistory(await context(), new Date());
        // Each round begins later in the pruning.
        for (let turn = 0; turn < 4 * round; turn++) await count('list_pieces');
        await Promise.all([
          pruning,
          history.snapshots.add(`holder ${round}`, files, known),
          history.snapshots.add(`holder ${round} too`, files.slice(round), known),
        ]);
        await pruneHistory(await context(), new Date());
        expect(storedFiles()).toHaveLength(80);
      }
      await pruneHistory(await context(), inDays(2));
      expect([await count('list_pieces'), await count('file_uses'), storedFiles().length]).toEqual([0, 0, 0]);
    });
  });

  describe('a check', () => {
    test('keeps its own pipeline within the retention, and no other', async () => {
      const { check, run, runIds, column } = await setUp(keeping(2, 3));
      for (const size of [10, 10, 10, 10]) await run({ orders: orders(size) }, { environment: 'staging' });
      for (const size of [1000, 1001, 1002, 1003, 1004]) expect(await check(size)).toEqual([]);
      expect(await runIds()).toEqual(['1', '2', '3', '4', '7', '8', '9']);
      const withRows = `select "runId" from nodes where snapshot like '%"copied"%' order by 1`;
      expect(await column(withRows)).toEqual(['1', '2', '3', '4', '8', '9']);
    });

    test('counts the age of an old run from when it was checked', async () => {
      const { check, runIds } = await setUp({ retention: { history: { maxAge: '2d' } } });
      for (const size of [1000, 1001, 1002]) await check(size);
      expect(await runIds()).toEqual(['1', '2', '3']);
      await check(1003, {}, inDays(3));
      expect(await runIds()).toEqual(['3', '4']);
    });

    test('leaves the run that it was given, its baseline and backfilled runs, though newer ones fill the limit', async () => {
      const { check, run, runIds, history } = await setUp(keeping(1, 1));
      for (const size of [1000, 1001]) await run({ orders: orders(size) });
      await history.write((db) => db.query(`update runs set backfilled = true where id = '1'`));
      await check(1002);
      expect(await runIds()).toEqual(['1', '2', '3']);
      await check(1002, { id: 'late', startedAt: '2025-06-01T00:00:00Z' });
      expect(await runIds()).toEqual(['late', '1', '3']);
    });

    test('keeps the runs that it is given again, but not their rows', async () => {
      const { run, context, runIds, column } = await setUp(keeping(1, 1));
      const reports = [];
      for (const size of [1000, 1001, 1002, 1003]) reports.push(await run({ orders: orders(size) }));
      const given = reports.map((report, at) => (at < 3 ? { ...report, stored: true as const } : report));
      await afterCheck(await context(), given);
      expect(await runIds()).toEqual(['1', '2', '3', '4']);
      expect(await column(`select "runId" from nodes where snapshot like '%"copied"%' order by 1`)).toEqual(['3', '4']);
    });

    test('writes nothing unless a run has expired, and only warns if it cannot', async () => {
      const { run, context, history, runIds, configure } = await setUp(keeping(3, 3));
      for (const size of [1000, 1000]) await run({ orders: orders(size) });
      const report = await run({ orders: orders(1000) });
      const write = () => Promise.reject(new Error('The disk is read-only.'));
      const tidy = async () => afterCheck({ ...(await context()), history: { ...history, write } }, [report]);
      expect((await tidy()).filter((note) => note.includes('pruned'))).toEqual([]);
      configure(keeping(1, 1));
      expect(await tidy()).toContain('The history was not pruned. The disk is read-only.');
      expect(await runIds()).toEqual(['1', '2', '3']);
    });

    test('removes nothing from a history of 0.1.0 until it has been pruned once', async () => {
      const [folder, databaseUrl] = [tempFolder(), await newDatabaseUrl()];
      cpSync(join(projectRoot, 'test/fixtures/history/0.1.0'), folder, { recursive: true });
      if (databaseUrl) await loadIntoPostgres(databaseUrl, tablesIn(join(folder, 'store/history.db')));
      const file = join(folder, 'driftline.yaml');
      writeFileSync(file, JSON.stringify(keeping(1, 1)));
      const history = await connectHistory({ store: join(folder, 'store'), databaseUrl });
      try {
        const context = { history, config: await loadConfig(file) };
        await writeParquet(join(folder, 'new.parquet'), orders(10));
        const ids = async () =>
          (await history.read((db) => db.query('select id from runs order by pk'))).map(({ id }: any) => id);
        const check = async (id: string, pipeline = 'shop') => {
          const run = Run.parse({ pipeline, id, nodes: [{ name: 'new', table: 'new.parquet' }] });
          return afterCheck(context, [await checkDescribedRun(context, { run, baseFolder: folder })]);
        };
        // A run that the fixture left pending would keep all later ones.
        await history.write((db) => db.query(`update runs set status = 'error' where status = 'pending'`));
        const before = await ids();
        await check('a');
        expect(await check('b')).toEqual([
          expect.stringMatching(/^shop is past .* Would remove \d+ runs?.*"driftline prune"/),
        ]);
        expect(await ids()).toEqual([...before, 'a', 'b']);
        await pruneHistory(context, new Date(), { dryRun: true });
        expect(await check('c')).toHaveLength(1);
        await pruneHistory(context, new Date());
        await check('d');
        expect(await check('e')).toEqual([]);
        expect(await ids()).not.toContain('c');
      } finally {
        await history.close();
      }
    });
  });
});

test('the command prunes after its verdict, and prints only that', async () => {
  const cwd = tempFolder();
  const config = { ...keeping(1, 1), pipelines: { shop: { nodes: { orders: { table: 'orders.parquet' } } } } };
  writeFileSync(join(cwd, 'driftline.yaml'), JSON.stringify(config));
  await writeParquet(join(cwd, 'orders.parquet'), orders(10));
  for (let run = 0; run < 2; run++)
    await checkRun('shop', { config: join(cwd, 'driftline.yaml'), store: join(cwd, '.driftline'), databaseUrl: '' });
  const { exit, json, stderr } = await driftline(['check', '--json'], { cwd });
  expect([exit, json.status, stderr]).toEqual([0, 'ok', '']);
  expect(tablesIn(join(cwd, '.driftline/history.db')).runs!.map(({ id }) => id)).toEqual([
    json.baseline.id,
    json.run.id,
  ]);
});
