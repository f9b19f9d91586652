import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { pruneHistory } from '#retention';
import { defaultConfig, loadConfig } from '#config';
import { describeDatabases } from '../support/databases.js';
import { tempFolder } from '../support/folders.js';
import { newProject, orders } from '../support/project.js';

const keeping = (maxRuns: number, baseline?: string) => ({
  retention: { rows: { maxAge: '99999d' }, history: { maxRuns, maxAge: '99999d' } },
  pipelines: { shop: { baseline } },
});

describeDatabases("pruning without the pipeline's config", (newDatabaseUrl) => {
  async function setUp() {
    const project = await newProject(await newDatabaseUrl(), keeping(2, '1'));
    for (const rows of [1000, 1001, 1002, 1003, 1004]) await project.run({ orders: orders(rows) });
    const prune = async (config = defaultConfig()) => {
      const { skipped } = await pruneHistory({ history: project.history, config }, new Date('2040-01-01'));
      const runs: { id: string }[] = await project.history.read((db) => db.query('select id from runs order by id'));
      return { skipped, left: runs.map(({ id }) => id).join() };
    };
    return { ...project, prune };
  }

  test("follows the pin and the retention that were set, also under another project's config", async () => {
    const { folder, configure, prune, compare } = await setUp();
    rmSync(join(folder, 'driftline.yaml'));
    const other = tempFolder({ 'driftline.yaml': 'retention: { history: { maxRuns: 1 } }' });
    expect(await prune(await loadConfig(join(other, 'driftline.yaml')))).toEqual({ left: '1,4,5' });
    expect(await prune()).toEqual({ left: '1,4,5' });
    configure({ retention: { history: { maxRuns: 1 } } });
    expect(await prune()).toEqual({ left: '1,4,5' });
    expect((await compare(1, 5)).nodes[0]!.table).toMatchObject({ basis: 'rows', rows: { added: 4 } });
  });

  test('follows a pin that was moved after the last check', async () => {
    const { configure, prune } = await setUp();
    configure(keeping(2, '2'));
    expect(await prune()).toEqual({ left: '2,4,5' });
  });

  test('leaves alone a pipeline whose config was never recorded', async () => {
    const { history, prune } = await setUp();
    await history.write((db) => db.query('delete from retention_policies'));
    expect(await prune()).toEqual({ skipped: ['shop'], left: '1,2,3,4,5' });
  });
});
