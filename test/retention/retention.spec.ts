import { existsSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checkDescribedRun, requestDifferingRows, runTask, takeRun } from '#pipeline';
import { pruneHistory } from '#retention';
import { forgetUnusedFile, oldestMessages, releaseFiles, deleteMessages } from '#history';
import { Run, TOPICS } from '#model';
import { removeObject, statObject } from '#storage';
import { driftline } from '../support/cli.js';
import { describeDatabases } from '../support/databases.js';
import { writeParquet } from '../support/parquet.js';
import { findingsOf, newProject, orders } from '../support/project.js';

const DAY_MS = 86_400_000;
const inDays = (days: number) => new Date(Date.now() + days * DAY_MS);
const FOREVER = '99999d';
const keeping = (rows: number, history = rows) => ({
  retention: { rows: { maxRuns: rows, maxAge: FOREVER }, history: { maxRuns: history, maxAge: FOREVER } },
});

async function newPrunable(databaseUrl: string, config: object) {
  const project = await newProject(databaseUrl, config);
  const { history, context } = project;
  const column = async (query: string) =>
    (await history.read((db) => db.query(query))).map((row: object) => Object.values(row)[0]);
  return {
    ...project,
    run: (...args: Parameters<typeof project.run>) => project.run(...args),
    storedFiles: () => project.storedFiles(),
    column,
    runIds: () => column('select id from runs order by "startedAt"'),
    /** Prunes, after a dry run that must foretell the result. */
    prune: async (now = new Date()) => {
      const foretold = await pruneHistory(await context(), now, { dryRun: true });
      const report = await pruneHistory(await context(), now);
      expect(foretold).toEqual({ ...report, dryRun: true });
      return report;
    },
    grow: async (...sizes: number[]) => {
      for (const size of sizes) await project.run({ orders: orders(size) });
    },
    /** Does the queued tasks, as a worker would. */
    work: async () => {
      for (;;) {
        const messages = await history.read((db) => oldestMessages(db, 500));
        const task = messages.find(({ topic }) => topic === TOPICS.snapshots || topic === TOPICS.diffs);
        if (!task) return;
        await runTask(await context(), JSON.parse(task.body));
        await history.write((db) => deleteMessages(db, [task]));
      }
    },
  };
}

const runOn = (id: string, startedAt: string) =>
  Run.parse({ pipeline: 'shop', id, startedAt, nodes: [{ name: 'orders', table: 'orders.parquet' }] });

describeDatabases('retention', (newDatabaseUrl) => {
  const setUp = async (config: object) => newPrunable(await newDatabaseUrl(), config);

  test('old runs lose their rows and then their place, and a shared file stays', async () => {
    const { grow, prune, runIds, storedFiles, compare, column } = await setUp(keeping(2, 3));
    await grow(1000, 1001, 1002, 1003, 1000);
    expect(await prune()).toMatchObject({ runs: 2, snapshots: 1, files: 2 });
    expect(await runIds()).toEqual(['3', '4', '5']);
    expect(await column('select "runId" from nodes order by 1')).toEqual(['3', '4', '5']);
    expect(storedFiles()).toHaveLength(2);
    expect((await compare(3, 5)).nodes[0]!.table).toMatchObject({ basis: 'profile', status: 'different' });
    expect((await compare(4, 5)).nodes[0]!.table).toMatchObject({ basis: 'rows', rows: { removed: 3 } });
    expect(await prune()).toMatchObject({ runs: 0, snapshots: 0, files: 0 });
  });

  test('age counts from the start of a run, in each environment apart', async () => {
    const { grow, run, prune, runIds } = await setUp({ retention: { history: { maxAge: '2d' } } });
    await run({ orders: orders(1000) }, { environment: 'staging' });
    await grow(1000, 1001, 1002);
    await prune(new Date('2026-01-05T00:00:00Z'));
    expect(await runIds()).toEqual(['1', '3', '4']);
  });

  test('the baseline and the evidence of an open finding outlast any limit', async () => {
    const { grow, run, prune, runIds, column } = await setUp(keeping(1));
    await grow(1000, 1001, 100, 101, 102);
    await prune(inDays(900));
    expect(await runIds()).toEqual(['2', '3', '5']);
    const next = await run({ orders: orders(103) });
    expect(findingsOf(next)).toEqual(['fail orders rowCount']);
    expect(next.nodes[0]!.table).toMatchObject({ basis: 'rows', rows: { removed: 898 } });

    await grow(1001, 1001);
    expect(await prune()).toMatchObject({ findings: 0, incidents: 0, events: 0 });
    expect(await prune(inDays(8))).toMatchObject({ findings: 1, incidents: 1, events: 4 });
    expect(await runIds()).toEqual(['8']);
    expect(await column('select pk from findings union select pk from incidents union select pk from outbox')).toEqual(
      [],
    );
  });

  test('a pinned run stays, as does the last run that built a node, with only that node’s rows', async () => {
    const { grow, run, prune, runIds, configure, storedFiles } = await setUp({});
    await grow(1000);
    await run({ orders: orders(1001), rare: orders(500) });
    await grow(1002, 1003);
    configure({ ...keeping(1), pipelines: { shop: { baseline: 1 } } });
    expect(await prune()).toMatchObject({ runs: 1, snapshots: 1 });
    expect(await runIds()).toEqual(['1', '2', '4']);
    expect(storedFiles()).toHaveLength(3);
    const { nodes } = await run({ orders: orders(1004), rare: orders(501) });
    expect(nodes.map(({ table }) => table!.rows!.added)).toEqual([4, 1]);
  });

  test('a pending run keeps its baseline, though later runs have their verdicts', async () => {
    const { grow, prune, runIds, context, work, find, history } = await setUp(keeping(1));
    await grow(1000, 1001, 1002, 1003);
    await takeRun(await context(), runOn('late', '2026-01-02T12:00:00Z'));
    await prune(inDays(8));
    expect(await runIds()).toEqual(['2', 'late', '3', '4']);
    await work();
    expect(await find('late')).toMatchObject({ status: 'ok', baselineId: '2' });
    await prune();
    expect(await runIds()).toEqual(['4']);
    expect(await history.read((db) => db.query('select hash from stored_files'))).toHaveLength(1);
  });

  test('a comparison keeps its runs while it waits, and its file until it is old', async () => {
    const { grow, prune, context, find, work, storedFiles } = await setUp({ retention: { history: { maxRuns: 1 } } });
    await grow(1000, 1001, 1002);
    await requestDifferingRows(await context(), await find(1), await find(2), 'orders');
    expect(await prune()).toMatchObject({ runs: 0, files: 0 });
    await work();
    expect(await prune()).toMatchObject({ runs: 2, files: 2, comparisons: 0 });
    expect(await prune(inDays(31))).toMatchObject({ comparisons: 1, files: 1 });
    expect(storedFiles()).toHaveLength(1);
  });

  test('what a crash leaves goes after a day', async () => {
    const { prune, history, folder, storedFiles, column } = await setUp({});
    const location = join(folder, 'file');
    writeFileSync(location, 'twelve bytes');
    const [stored] = await history.snapshots.add(
      'crashed',
      [{ path: 'file', location, ...(await statObject(location))! }],
      [],
    );
    const partial = join(dirname(history.snapshots.locationOf(stored!.hash)), '.copy.partial');
    writeFileSync(partial, 'half');
    expect(await prune()).toMatchObject({ files: 0 });
    utimesSync(partial, inDays(-2), inDays(-2));
    expect(await prune()).toMatchObject({ files: 1, bytes: 4 });
    expect(await prune(inDays(2))).toMatchObject({ files: 1, bytes: 12 });
    expect(storedFiles()).toEqual([]);
    expect(await column('select hash from file_uses union select hash from stored_files')).toEqual([]);
  });

  test('a snapshot that wants a file while it is being deleted copies it again', async () => {
    const { history, folder } = await setUp({});
    const location = join(folder, 'file');
    writeFileSync(location, 'content');
    const files = [{ path: 'file', location, ...(await statObject(location))! }];
    const known = await history.snapshots.add('old', files, []);
    const stored = history.snapshots.locationOf(known[0]!.hash);
    await history.write((db) => releaseFiles(db, ['old']));
    let adding: Promise<unknown> | undefined;
    await history.write(async (db) => {
      expect(await forgetUnusedFile(db, known[0]!.hash)).toBe(true);
      adding = history.snapshots.add('new', files, known);
      await removeObject(stored);
    });
    await adding;
    expect(existsSync(stored)).toBe(true);
    expect(await history.write((db) => forgetUnusedFile(db, known[0]!.hash))).toBe(false);
  });

  test('a check keeps its baseline’s files when another run replaces that baseline', async () => {
    const { grow, prune, context, folder, history, runIds } = await setUp(keeping(1));
    await grow(1000);
    await writeParquet(join(folder, 'orders.parquet'), orders(1005));
    let overtaken = false;
    const write: typeof history.write = async (work) => {
      const result = await history.write(work);
      if (!overtaken && typeof result === 'object' && result !== null && 'nodes' in result) {
        overtaken = true;
        await grow(1001);
        await prune();
      }
      return result;
    };
    const slow = { ...(await context()), history: { ...history, write } };
    const report = await checkDescribedRun(slow, { run: runOn('slow', '2026-02-01T00:00:00Z'), baseFolder: folder });
    expect(await runIds()).toEqual(['2', 'slow']);
    expect(report.nodes[0]!.table).toMatchObject({ basis: 'rows', rows: { added: 5 } });
  });

  test('checks compare rows while two prunings run without a break', async () => {
    const { run, context, grow } = await setUp(keeping(1));
    await grow(1000);
    const done = new AbortController();
    const pruneOn = async () => {
      let files = 0;
      while (!done.signal.aborted) files += (await pruneHistory(await context(), new Date())).files;
      return files;
    };
    const prunings = Promise.all([pruneOn(), pruneOn()]);
    const bases = [];
    try {
      for (let turn = 1; turn <= 6; turn++)
        bases.push((await run({ orders: orders(1000 + (turn % 2)) })).nodes[0]!.table!.basis);
    } finally {
      done.abort();
    }
    expect(Math.max(...(await prunings))).toBeGreaterThan(0);
    expect(bases).toEqual(Array(6).fill('rows'));
  });

  test('it goes through more runs than one batch holds', async () => {
    const { grow, prune, history, column } = await setUp(keeping(1, 100));
    await grow(1000);
    await history.write((db) =>
      db.query(`
        with recursive old(n) as (select 1 union all select n + 1 from old where n < 1200)
        insert into runs (pipeline, environment, id, fingerprint, "startedAt", "recordedAt", status, failing, summary, sources, findings)
        select pipeline, environment, 'old-' || n, '', '2025-01-01T00:00:00.000Z', "recordedAt", status, failing, summary, sources, 0
        from runs, old`),
    );
    expect(await prune()).toMatchObject({ runs: 1101 });
    expect(await column('select id from runs')).toHaveLength(100);
  });
});

test('driftline prune says what it would remove, and then removes it', async () => {
  const { grow, folder: cwd, runIds } = await newPrunable('', keeping(1, 2));
  await grow(1000, 1001, 1002);
  expect((await driftline(['prune', '--dry-run'], { cwd })).stdout).toMatch(
    /^Would remove 1 run, the rows of 1 snapshot and 2 stored files \([\d.]+ MB\)\.\n$/,
  );
  expect(await driftline(['prune', '--json'], { cwd })).toMatchObject({ exit: 0, json: { dryRun: false, runs: 1 } });
  expect(await runIds()).toEqual(['2', '3']);
});
