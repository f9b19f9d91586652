import { execFile } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { pruneHistory } from '#retention';
import { Outbox } from '#history';
import { startApi, type Api } from '../support/api.js';
import { describeDatabases } from '../support/databases.js';
import { tempFolder } from '../support/folders.js';
import { describeIf, projectRoot } from '../support/needs.js';
import { orders } from '../support/project.js';

const CONFIG = { 'driftline.yaml': 'retention: { rows: { maxRuns: 1 }, history: { maxAge: 36500d } }' };

/** The lines of the manual's example that starts with this comment. */
function commandsOf(title: string) {
  const manual = readFileSync(join(projectRoot, 'docs/operations.md'), 'utf8');
  return manual.split(`\`\`\`sh\n# ${title}\n`)[1]!.split('\n```')[0]!.split('\n');
}

describeIf(process.env.TEST_BACKUP_TOOLS, 'rsync and sqlite3', "the manual's backup", () => {
  describeDatabases('and restore', (newDatabaseUrl) => {
    async function newSite(backup: string) {
      const [folder, databaseUrl] = [tempFolder(CONFIG), await newDatabaseUrl()];
      const env = {
        ...process.env,
        BACKUP: backup,
        DRIFTLINE_DATABASE_URL: databaseUrl,
        DRIFTLINE_SNAPSHOT_URL: join(folder, '.driftline/snapshots'),
      };
      const history = databaseUrl ? 'PostgreSQL' : 'the embedded history';
      const steps = (verb: string) =>
        commandsOf(`${verb} ${history}`).map(
          (line) => () => promisify(execFile)('bash', ['-uc', line], { cwd: folder, env }),
        );
      return { folder, databaseUrl, steps };
    }

    /** In another folder and database, with nothing left of the first. */
    async function restore(lost: Api, backup: string) {
      await lost.close();
      rmSync(lost.folder, { recursive: true });
      const site = await newSite(backup);
      for (const step of site.steps('Restore')) await step();
      return startApi(site);
    }

    const records = (api: Api) =>
      Promise.all(
        ['runs', 'findings', 'incidents', 'silences', 'pipelines/shop/runs/3'].map(
          async (path) => (await api.get(`/v1/${path}`)).json,
        ),
      );

    test('keeps every run with its rows, although a run and a prune come between its steps', async () => {
      const backup = tempFolder();
      const site = await newSite(backup);
      const [copy, dump, copyAgain] = site.steps('Back up');
      const api = await startApi(site);
      await api.run({ orders: orders(1000) });
      await api.run({ orders: orders(1010) });
      await api.post('/v1/silences', { pipeline: 'shop', duration: '1h' });

      await copy!();
      await api.run({ orders: orders(300) });
      const before = await records(api);
      await dump!();
      expect(await pruneHistory(api.runtime, new Date())).toMatchObject({ runs: 0, files: 1 });
      await copyAgain!();
      expect((await promisify(execFile)('find', [backup, '-type', 'f', '-perm', '-o=r'])).stdout).toBe('');

      const restored = await restore(api, backup);
      expect(before.slice(0, 4).map(({ items }) => items.length)).toEqual([3, 1, 1, 1]);
      expect(await records(restored)).toEqual(before);
      const { json } = await restored.get('/v1/pipelines/shop/compare?from=1&to=3&wait=60');
      expect(json.nodes[0].table).toMatchObject({ warnings: [], rows: { added: 0, removed: 700, changed: 0 } });

      const next = await restored.run({ orders: orders(1020) }, { id: '4', startedAt: '2026-01-04T00:00:00Z' });
      expect(next).toMatchObject({ status: 'ok', baseline: { id: '2' } });
      expect(next.nodes[0].table).toMatchObject({ warnings: [], rows: { added: 10, removed: 0, changed: 0 } });
      expect((await restored.get('/v1/incidents?status=open')).json.items).toEqual([]);
    });

    test('concludes the work that had left the outbox, once it is queued again', async () => {
      const backup = tempFolder();
      const site = await newSite(backup);
      const working = await startApi(site);
      await working.run({ orders: orders(1000) });
      await working.run({ orders: orders(1010) });
      await working.close();
      const api = await startApi({ ...site, working: false });
      const comparison = '/v1/pipelines/shop/compare?from=2&to=1';
      await api.get(comparison);
      await api.post('/v1/runs', { pipeline: 'shop', id: '3', nodes: [{ name: 'orders', table: 'orders.parquet' }] });
      // As the relay does once Kafka has them.
      await api.runtime.history.write((db) => db.clear(Outbox));
      for (const step of site.steps('Back up')) await step();

      const restored = await restore(api, backup);
      expect((await restored.get('/v1/pipelines/shop/runs/3?wait=1')).json.status).toBe('pending');
      expect((await restored.post('/v1/tasks/requeue')).json).toEqual({ tasks: 2 });
      expect((await restored.get('/v1/pipelines/shop/runs/3?wait=60')).json).toMatchObject({
        status: 'ok',
        baseline: { id: '2' },
      });
      expect((await restored.get(`${comparison}&wait=60`)).json.nodes[0].table.rows.removed).toBe(10);
      expect((await restored.post('/v1/tasks/requeue')).json).toEqual({ tasks: 0 });
    });
  });
});
