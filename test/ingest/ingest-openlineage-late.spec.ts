import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkRun, sweepLineage, takeLineageEvent } from '#pipeline';
import { pruneHistory } from '#retention';
import { LineageEvent } from '#ingest';
import { startApi } from '../support/api.js';
import { tempFolder } from '../support/folders.js';
import { DAG, dagRun, lineageEvent as event, STREAM, TASK } from '../support/lineage-events.js';
import { until } from '../support/server.js';

const rowsOf = (count: number) => `id\n${Array.from({ length: count }, (_, id) => `${id}\n`).join('')}`;
const OUTPUTS = ['t.csv'];
const cleared = (dag: string, second: number, ending = 'COMPLETE') =>
  ['START', ending].map((type, at) =>
    event(type, second + at, `load#again${second}`, { ...TASK, parent: dag, outputs: OUTPUTS }),
  );
const microBatch = (second: number) =>
  ['START', 'COMPLETE'].map((type, at) =>
    event(type, second + at, `write#${second}`, { ...STREAM, parent: 'app#1', outputs: OUTPUTS }),
  );

describe('the service', () => {
  const at = (second: number) => new Date(Date.UTC(2026, 11, 1, 0, 0, second));

  async function newService() {
    const { runtime, folder, get } = await startApi();
    const query = (sql: string): Promise<any[]> => runtime.history.read((db) => db.query(sql));
    const settled = () => until(async () => (await query("select 1 from runs where status = 'pending'")).length === 0);
    return {
      runtime,
      query,
      write: (rows: number) => writeFileSync(join(folder, 't.csv'), rowsOf(rows)),
      /** Each event arrives as it happens, unless `second` says when. */
      send: async (events: { eventTime: string }[], second?: number) => {
        for (const sent of events) {
          const now = second === undefined ? new Date(sent.eventTime) : at(second);
          await takeLineageEvent(runtime, LineageEvent.parse(sent), { now, inOrder: second === undefined });
        }
        await settled();
      },
      sweep: (second: number) => sweepLineage(runtime, at(second), runtime.logger).then(settled),
      /** The rows that each run found, oldest first. */
      rows: async (pipeline: string) => {
        const { json } = await get(`/v1/pipelines/${encodeURIComponent(pipeline)}/nodes/file:t.csv/metrics/rows`);
        return json.items
          .map(({ value }: any) => value)
          .filter((value: unknown) => value !== null)
          .reverse();
      },
      latest: async (pipeline: string) => (await get(`/v1/pipelines/${pipeline}/runs/latest`)).json,
    };
  }

  test('checks a DAG that starts after the one that triggered it was taken', async () => {
    const { write, send, rows } = await newService();
    write(10);
    await send([...dagRun('up#1', 0, ['a']), ...dagRun('down#1', 10, OUTPUTS, { parent: 'load#up#1', root: 'up#1' })]);
    expect(await rows('down')).toEqual([10]);
  });

  test("checks a task that is cleared in the latest run as that run's new attempt", async () => {
    const { write, send, sweep, rows, latest } = await newService();
    write(100);
    await send(dagRun('shop#1', 0, OUTPUTS));
    write(3);
    await send(cleared('shop#1', 100));
    await sweep(170);
    expect(await rows('shop')).toEqual([100, 3]);
    expect(await latest('shop')).toMatchObject({ run: { id: 'shop#1' }, status: 'fail' });
  });

  test.each([0, 9])('checks a task that is cleared in a run before the latest, %d days on', async (days) => {
    const { runtime, write, send, sweep, rows, latest } = await newService();
    write(100);
    await send([...dagRun('shop#1', 0, OUTPUTS), ...dagRun('shop#2', 10, OUTPUTS)]);
    await pruneHistory(runtime, at(days * 86_400));
    write(3);
    await send(cleared('shop#1', days * 86_400 + 100));
    await sweep(days * 86_400 + 4000);
    expect(await rows('shop')).toEqual([100, 100, 3]);
    expect(await latest('shop')).toMatchObject({ status: 'fail', late: false });
  });

  test('tells of a cleared task that fails and writes nothing, and of its recovery', async () => {
    const { write, send, sweep, latest } = await newService();
    write(10);
    await send(dagRun('shop#1', 0, OUTPUTS));
    await send([...cleared('shop#1', 100, 'FAIL'), event('FAIL', 102, 'shop#1', DAG)]);
    expect((await latest('shop')).findings).toMatchObject([{ node: 'file:t.csv', rule: 'nodeFailed' }]);
    await send([...cleared('shop#1', 200), event('COMPLETE', 202, 'shop#1', DAG)]);
    await sweep(300);
    expect(await latest('shop')).toMatchObject({ status: 'ok', findings: [] });
  });

  test('keeps the jobs of two namespaces apart, and the first keeps its name', async () => {
    const { write, send, rows } = await newService();
    for (const [index, namespace] of ['eu', 'us', 'eu'].entries()) {
      write(10 + index);
      await send(dagRun(`shop#${index}`, index * 10, OUTPUTS, { namespace }));
    }
    expect([await rows('shop'), await rows('shop@us')]).toEqual([[10, 12], [11]]);
  });

  test('checks micro-batches every five minutes, and keeps few of their events', async () => {
    const { write, send, sweep, rows, query } = await newService();
    await send([event('START', 0, 'app#1')]);
    for (let minute = 0; minute <= 17; minute++) {
      write(100 + minute);
      await send(microBatch(minute * 60 + 1));
      await sweep(minute * 60 + 10);
    }
    expect(await rows('app')).toEqual([105, 111, 117]);
    expect(await query('select id from lineage_events')).toHaveLength(13);
  });

  test('checks a job that only ever runs, for longer than events are kept', async () => {
    const { runtime, write, send, sweep, rows } = await newService();
    await send([event('START', 0, 'flink#1', { ...STREAM, outputs: OUTPUTS })]);
    for (const day of [0, 5, 10, 15]) {
      write(100 + day);
      await send([event('RUNNING', day * 86_400 + 1, 'flink#1', STREAM)]);
      await sweep(day * 86_400 + 301);
      await pruneHistory(runtime, at(day * 86_400 + 302));
    }
    expect(await rows('flink')).toEqual([100, 105, 110, 115]);
  });

  test("waits for the end of a backlog, and gives today's files to its newest run alone", async () => {
    const { runtime, write, send, sweep, rows, query } = await newService();
    let messages = 4;
    runtime.events.lag = async () => [{ topic: runtime.deployment.lineageTopic, messages }];
    write(10);
    await send([...dagRun('shop#2', 100, OUTPUTS), ...dagRun('shop#1', 0, OUTPUTS)], 9000);
    await sweep(9010);
    await send(dagRun('shop#3', 200, OUTPUTS), 9020);
    messages = 0;
    await sweep(9030);
    expect((await query('select id from runs order by pk')).map(({ id }) => id)).toEqual([
      'shop#1',
      'shop#2',
      'shop#3',
    ]);
    expect(await rows('shop')).toEqual([10]);
  });

  test('records a run that it refuses as failed, until one is taken', async () => {
    const { write, send, sweep, latest, query } = await newService();
    await send(dagRun('shop#1', 0, [join(tempFolder(), 't.csv')]), 5);
    await sweep(20);
    expect((await latest('shop')).findings).toMatchObject([
      { node: 'shop', message: expect.stringContaining('refused to check it') },
    ]);
    write(10);
    await send(dagRun('shop#2', 100, OUTPUTS));
    expect(await query('select resolution from findings')).toEqual([{ resolution: 'mended' }]);
  });
});

describe('a file that grows', () => {
  function newFile() {
    const folder = tempFolder({ 'driftline.yaml': '{}' });
    const [file, table] = [join(folder, 'events.jsonl'), join(folder, 't.csv')];
    const options = { config: join(folder, 'driftline.yaml'), store: join(folder, '.driftline'), databaseUrl: '' };
    return (rows: number | null, events: object[], flag = 'a') => {
      if (rows === null) rmSync(table);
      else writeFileSync(table, rowsOf(rows));
      writeFileSync(file, events.map((sent) => `${JSON.stringify(sent)}\n`).join(''), { flag });
      return checkRun({ path: file }, options);
    };
  }

  test.each(['shop#1', 'shop#2'])('has a task of %s checked when it is cleared', async (dag) => {
    const check = newFile();
    await check(100, dagRun('shop#1', 0, OUTPUTS));
    await check(100, dagRun('shop#2', 10, OUTPUTS));
    expect((await check(3, cleared(dag, 100))).findings).toMatchObject([{ rule: 'rowCount', before: 100, after: 3 }]);
  });

  test('has a run checked at its end that was seen under way', async () => {
    const check = newFile();
    const second = dagRun('shop#2', 10, OUTPUTS);
    await check(100, dagRun('shop#1', 0, OUTPUTS));
    await check(100, second.slice(0, 3));
    expect(await check(3, second.slice(3))).toMatchObject({ run: { id: 'shop#2' }, status: 'fail' });
  });

  test('has the run checked that ended, though the next has begun', async () => {
    const check = newFile();
    await check(100, dagRun('shop#1', 0, OUTPUTS));
    const events = [...dagRun('shop#2', 10, OUTPUTS), ...dagRun('shop#3', 20, OUTPUTS).slice(0, 2)];
    expect(await check(3, events)).toMatchObject({ run: { id: 'shop#2' }, status: 'fail' });
  });

  test('has a stream checked each time', async () => {
    const check = newFile();
    await check(100, [event('START', 0, 'flink#1', { ...STREAM, outputs: OUTPUTS })]);
    expect((await check(3, [event('RUNNING', 60, 'flink#1', STREAM)])).status).toBe('fail');
  });

  test('has two namespaces kept apart, from one file to the next', async () => {
    const check = newFile();
    await check(100, dagRun('shop#1', 0, OUTPUTS, { namespace: 'eu' }));
    const other = await check(3, dagRun('shop#2', 10, OUTPUTS, { namespace: 'us' }), 'w');
    expect(other).toMatchObject({ run: { pipeline: 'shop@us' }, findings: [] });
  });

  test('is not OK when an output that had a table has none', async () => {
    const check = newFile();
    await check(100, dagRun('shop#1', 0, OUTPUTS));
    const { nodes } = await check(null, dagRun('shop#2', 10, OUTPUTS));
    expect(JSON.stringify(nodes)).toContain('table_not_found');
  });
});
