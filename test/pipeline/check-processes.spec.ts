import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { stringify } from 'yaml';
import { connectHistory, listRuns, nodesOf, reportOf, requireRun } from '#history';
import { driftline, start, type Place } from '../support/cli.js';
import { describeDatabases } from '../support/databases.js';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';
import { orders } from '../support/project.js';

const NODES = ['a', 'b', 'c'];

describeDatabases('checks as processes', (newDatabaseUrl) => {
  async function newPlace() {
    const nodes = Object.fromEntries(NODES.map((name) => [name, { table: `${name}.parquet` }]));
    const cwd = tempFolder({ 'driftline.yaml': stringify({ pipelines: { shop: { nodes } } }) });
    for (const [index, name] of NODES.entries()) await writeParquet(join(cwd, `${name}.parquet`), orders(5000 + index));
    return { cwd, env: { DRIFTLINE_DATABASE_URL: await newDatabaseUrl(), TMPDIR: tempFolder() } };
  }

  /** Sends `signal` to a check `delayMs` after it has logged `line`. */
  async function interrupt(place: Place, line: string, signal: NodeJS.Signals, delayMs = 0) {
    const child = start(['check', '--loglevel', 'debug'], place);
    const exited = once(child, 'exit');
    for await (const logged of createInterface(child.stderr)) if (logged.startsWith(line)) break;
    await sleep(delayMs);
    child.kill(signal);
    return exited;
  }

  test('eight checks started at once on a new store are all in the history', async () => {
    const place = await newPlace();
    const results = await Promise.all(Array.from({ length: 8 }, () => driftline(['check', 'shop', '--json'], place)));
    expect(results.map(({ exit, stderr }) => [exit, stderr])).toEqual(Array.from({ length: 8 }, () => [0, '']));
    const { items } = (await driftline(['runs', '--json'], place)).json;
    expect(new Set(items.map(({ id }: any) => id))).toEqual(new Set(results.map(({ json }) => json.run.id)));
    expect(items).toHaveLength(8);
  });

  test('kill -9 leaves only whole runs, and the next check works', async () => {
    const place = await newPlace();
    await driftline(['check'], place);
    await writeParquet(join(place.cwd, 'b.parquet'), orders(5050));
    expect(await interrupt(place, 'Snapshotting b', 'SIGKILL')).toEqual([null, 'SIGKILL']);
    // The last comparison is followed by the transaction that records the run.
    for (const delayMs of [0, 25, 50, 80]) await interrupt(place, 'Comparing c', 'SIGKILL', delayMs);

    expect((await driftline(['check'], place)).exit).toBe(0);
    const history = await connectHistory({
      store: join(place.cwd, '.driftline'),
      databaseUrl: place.env.DRIFTLINE_DATABASE_URL,
    });
    await history.read(async (db) => {
      const { items } = await listRuns(db, { environment: 'default' }, { limit: 50 });
      expect(items.length).toBeGreaterThanOrEqual(2);
      for (const listed of items) {
        const run = await requireRun(db, listed, listed.id);
        expect(await reportOf(db, run)).toMatchObject({ status: 'ok' });
        expect((await nodesOf(db, run)).map(({ standing }) => standing)).toEqual(['good', 'good', 'good']);
      }
    });
    await history.close();
  });

  test('Ctrl-C records nothing and leaves no temporary files', async () => {
    const place = await newPlace();
    expect(await interrupt(place, 'Snapshotting a', 'SIGINT')).toEqual([130, null]);
    expect(readdirSync(place.env.TMPDIR)).toEqual([]);
    expect((await driftline(['runs', '--json'], place)).json.items).toEqual([]);
  });
});
