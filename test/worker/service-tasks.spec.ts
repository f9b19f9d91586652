import { join } from 'node:path';
import { runReport, runTask, sweepOverdue, takeRun, watchPipeline } from '#pipeline';
import { advanceNode, claimTick, nodesOf, Outbox } from '#history';
import { Run, TOPICS, type Task } from '#model';
import { describeDatabases } from '../support/databases.js';
import { writeParquet } from '../support/parquet.js';
import { findingsOf, newProject, orders } from '../support/project.js';

describeDatabases("a worker's tasks", (newDatabaseUrl) => {
  /** A project whose queue the test works off by hand. */
  async function service(config?: object) {
    const shop = await newProject(await newDatabaseUrl(), config);
    const context = await shop.context();
    const drain = (topic: any) =>
      shop.history.write(async (db) => {
        const records = await db.find(Outbox, { where: { topic }, order: { pk: 'ASC' } });
        await db.delete(Outbox, { topic });
        return records.map(({ body }) => JSON.parse(body));
      });
    const queued = async (): Promise<Task[]> => [...(await drain(TOPICS.snapshots)), ...(await drain(TOPICS.diffs))];
    return {
      ...shop,
      context,
      drain,
      queued,
      write: (name: string, query: string) => writeParquet(join(shop.folder, `${name}.parquet`), query),
      take: (id: number, ...tables: string[]) => {
        const nodes = tables.map((table, index) => ({ name: `n${index}`, table: `${table}.parquet` }));
        return takeRun(
          context,
          Run.parse({ pipeline: 'shop', id: String(id), startedAt: `2026-01-0${id}T00:00:00Z`, nodes }),
        );
      },
      /** Does every task twice at once, newest first, until none is left. */
      async work() {
        for (let tasks = await queued(); tasks.length > 0; tasks = await queued()) {
          for (const task of tasks.toReversed()) await Promise.all([runTask(context, task), runTask(context, task)]);
        }
      },
      report: async (id: number) => runReport(shop.history, await shop.find(id)),
    };
  }

  test('runs conclude once and in turn, however their tasks are ordered and repeated', async () => {
    const shop = await service();
    await shop.write('good', orders(1000));
    await shop.write('bad', orders(100));
    for (const [index, table] of ['good', 'bad', 'bad', 'good'].entries()) await shop.take(index + 1, table, 'good');
    expect((await shop.report(4)).status).toBe('pending');
    await shop.work();

    const runs = await shop.drain(TOPICS.runs);
    expect(runs.map(({ data }) => `${data.id} ${data.status} ${data.baseline?.id}`)).toEqual([
      '1 ok undefined',
      '2 fail 1',
      '3 fail 1',
      '4 ok 1',
    ]);
    const events = [...runs, ...(await shop.drain(TOPICS.findings))].sort((a, b) => a.sequence - b.sequence);
    expect(events.map(({ sequence, type }) => `${Number(sequence)} ${type.split('.').at(-1)}`).join()).toBe(
      '1 concluded,2 opened,3 concluded,4 concluded,5 resolved,6 concluded',
    );
  });

  test('a snapshot never takes the rows of the next run', async () => {
    const shop = await service();
    await shop.write('t', orders(10));
    await shop.take(1, 't');
    await shop.write('t', orders(20));
    await shop.work();
    expect((await shop.report(1)).nodes[0]!.table!.error!.code).toBe('snapshot_superseded');
  });

  test('a table that keeps killing its workers ends as an error, and blocks nothing', async () => {
    const shop = await service();
    await shop.write('t', orders(10));
    const run = await shop.take(1, 't', 't');
    await shop.take(2, 't', 't');
    await shop.history.write(async (db) => advanceNode(db, (await nodesOf(db, run))[0]!, { attempts: 5 }));
    await shop.work();
    expect((await shop.report(1)).nodes.map(({ table }) => table!.error?.code)).toEqual([
      'too_many_attempts',
      undefined,
    ]);
    expect((await shop.report(2)).status).toBe('ok');
  });

  test('a fault that may pass is tried five times', async () => {
    const shop = await service();
    await shop.write('t', orders(10));
    await shop.take(1, 't');
    const [task] = await shop.queued();
    const full = Object.assign(Object.create(shop.history.snapshots), { root: join(shop.folder, 't.parquet') });
    const context = { ...shop.context, history: { ...shop.history, snapshots: full } };
    for (let tries = 1; tries < 5; tries++)
      await expect(runTask(context, task!)).rejects.toMatchObject({ code: 'snapshot_failed' });
    await runTask(context, task!);
    expect((await shop.report(1)).nodes[0]!.table!.error!.code).toBe('snapshot_failed');
  });

  test('work whose message was lost ends as overdue, and the next run goes on', async () => {
    const shop = await service();
    await shop.write('t', orders(10));
    await shop.take(1, 't');
    await shop.queued();
    await sweepOverdue(shop.context, new Date());
    expect((await shop.report(1)).status).toBe('pending');
    await sweepOverdue(shop.context, new Date(Date.now() + 13 * 3_600_000));
    expect((await shop.report(1)).nodes[0]!.table!.error!.code).toBe('overdue');
  });

  test('a run with no tables concludes as it is taken in', async () => {
    const shop = await service();
    await takeRun(shop.context, Run.parse({ pipeline: 'shop', id: '1', nodes: [{ name: 'a', status: 'failed' }] }));
    expect(findingsOf(await shop.report(1))).toEqual(['fail a nodeFailed']);
  });

  test('watching records new files once, and only when they have settled', async () => {
    const watched = (settle: string) => ({ pipelines: { shop: { settle, nodes: { t: { table: 't.parquet' } } } } });
    const shop = await service(watched('0s'));
    const watch = () => watchPipeline(shop.context, 'shop', 'default');
    await shop.write('t', orders(10));
    expect((await Promise.all([watch(), watch(), watch()])).filter(Boolean)).toHaveLength(1);
    expect(await watch()).toBeNull();

    await shop.write('t', orders(11));
    // The history is first read between the two looks.
    const history = {
      ...shop.history,
      read: (work: any) => shop.write('t', orders(12)).then(() => shop.history.read(work)),
    };
    expect(await watchPipeline({ ...shop.context, history } as any, 'shop', 'default')).toBeNull();
    expect(await watch()).toMatchObject({ status: 'pending' });
  });

  test('of several workers, one has each tick', async () => {
    const { history } = await service();
    const claims = (time: string) =>
      Promise.all([1, 2, 3, 4].map(() => history.write((db) => claimTick(db, 'watch', new Date(time)))));
    const counts = [];
    for (const time of ['2026-01-01', '2026-01-01', '2026-01-02'])
      counts.push((await claims(time)).filter(Boolean).length);
    expect(counts).toEqual([1, 0, 1]);
  });
});
