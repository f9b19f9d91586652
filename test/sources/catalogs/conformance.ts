import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { blame } from '#blame';
import { defaultConfig, rootsOf } from '#config';
import { diffReport, matchTables } from '#datasets';
import { Engine } from '#engine';
import type { CatalogConfig } from '#model';
import { backfillPipeline } from '#pipeline';
import { openTable, pinTable, versionedReference } from '#sources';
import { withinRoots } from '#storage';
import { problemIn, startApi } from '../../support/api.js';
import { tempFolder } from '../../support/folders.js';
import { withEnv } from '../../support/object-stores.js';
import { newProject } from '../../support/project.js';

/**
 * The schema holds two tables and no more. `orders` has a column `id`: its last commit but one left the ids 1 to 3, and
 * its last added 4 and 5. `customers` is any other.
 */
export interface CatalogFixture {
  schema: string;
  /** Settings that may read both tables. */
  allowed: CatalogConfig;
  /** Settings that are known to the server, and may not read `orders`. */
  denied: CatalogConfig;
  /** Settings whose token is no longer good. */
  expired: CatalogConfig;
  /** What must never be shown or stored. */
  secrets: string[];
}

/** A config with the one catalog `lake`, as a process that has not met it before would have it. */
export const configOf = (lake: CatalogConfig) => ({ ...defaultConfig(), catalogs: { lake: { ...lake } } });

/** Every file under a folder, as one text. */
export const bytesUnder = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1'))
    .join('\n');

/** The tests that every kind of catalog passes. */
export function catalogConformance(fixture: () => CatalogFixture) {
  const named = (table: string) => `lake.${fixture().schema}.${table}`;
  const diff = (left: string, right: string, options = {}, lake = fixture().allowed) =>
    diffReport(left, right, { config: configOf(lake), ...options });
  const withEngine = <T>(work: (engine: Engine) => Promise<T>) =>
    Engine.with({ config: configOf(fixture().allowed) }, work);

  test('two versions of a table are compared, and the report shows its name', async () => {
    const report = await diff(named('orders@-1'), named('orders'), { key: ['id'] });
    expect(report.right).toEqual({ uri: named('orders'), provenance: null });
    expect(report.tables).toMatchObject([
      {
        name: 'orders',
        status: 'different',
        left: { uri: named('orders'), rows: 3 },
        right: { uri: named('orders'), rows: 5 },
        rows: { removed: 0, added: 2 },
        operations: [expect.anything()],
      },
    ]);
  });

  test('the log names versions that a reference and --metadata-only can take', async () => {
    const { items } = await withEngine(async (engine) => {
      const { versions, uri, choice, entry } = (await versionedReference(engine, named('orders')))!;
      return versions.list(engine, uri, choice, { limit: 2 }, entry);
    });
    const { tables } = await diff(named(`orders@v${items[1]!.version}`), named('orders@2100-01-01'), {
      metadataOnly: true,
    });
    expect(tables).toMatchObject([{ left: { uri: named('orders'), rows: 3 }, right: { rows: 5 } }]);
  });

  test('a stored pin opens anew, where the roots have its name, and only while its catalog is configured', async () => {
    const pin = JSON.parse(JSON.stringify(await withEngine((engine) => pinTable(engine, named('orders@-1')))));
    expect(pin.name).toBe(named('orders'));
    const open =
      (table: typeof pin, roots = rootsOf({ ...configOf(fixture().allowed), folder: tempFolder() })) =>
      (engine: Engine) =>
        withinRoots([...roots, engine.scratchFolder], async () => (await openTable(engine, table)).rows);
    expect(await withEngine(open(pin))).toBe(3);
    await expect(withEngine(open({ ...pin, name: undefined }))).rejects.toMatchObject({ code: 'outside_roots' });
    await expect(withEngine(open(pin, []))).rejects.toMatchObject({ code: 'outside_roots' });
    await expect(Engine.with({}, open(pin))).rejects.toThrow('the catalog "lake", which the config lacks');
  });

  test('blame and backfill take a name', async () => {
    const pipelines = { shop: { nodes: { orders: { table: named('orders'), key: 'id' } } } };
    const context = await (await newProject('', { catalogs: { lake: fixture().allowed }, pipelines })).context();
    const { runs, leftOut } = await backfillPipeline(context, 'shop', { limit: 10 });
    expect([runs.length, leftOut]).toEqual([2, []]);
    const { tables } = await diff(named('orders@-1'), named('orders'), { metadataOnly: true });
    const report = await blame(context, named('orders'), { where: 'id in (3, 4)' });
    expect(report.table).toBe(named('orders'));
    expect(report.rows.map(({ fields }) => fields[0]!.at?.version)).toEqual([
      tables[0]!.left!.version,
      tables[0]!.right!.version,
    ]);
  });

  test("an error about a table's past names the table", async () => {
    for (const metadataOnly of [false, true]) {
      const { tables } = await diff(named('orders@v77'), named('orders'), { metadataOnly });
      expect(tables[0]!.error!.message).toContain(named('orders'));
    }
  });

  test("a team's token names only the tables in its roots", async () => {
    const token = (name: string, roots?: string[]) => ({
      name,
      token: `\${${name}}`,
      role: 'write',
      pipelines: name,
      roots,
    });
    const tokens = [token('NONE'), token('SOME', [named('cust*')]), token('ALL', ['lake.**'])];
    const env = Object.fromEntries(tokens.map(({ name }) => [name, name.repeat(12)]));
    await withEnv(env, async () => {
      const api = await startApi({ config: { catalogs: { lake: fixture().allowed }, access: { tokens } }, env });
      const as = (name: string) => ({ authorization: `Bearer ${env[name]}` });
      const post = (pipeline: string, node: object) =>
        api.post('/v1/runs?wait=60', { pipeline, nodes: [{ name: 't', ...node }] }, as(pipeline));
      for (const team of ['NONE', 'SOME'])
        for (const node of [{ table: named('orders') }, { relation: named('orders') }, { table: named('absent') }])
          expect(problemIn(await post(team, node))).toBe('403 outside_roots');
      for (const [team, table] of [
        ['SOME', 'customers'],
        ['ALL', 'orders'],
      ] as const)
        expect((await post(team, { table: named(table) })).json.nodes).toMatchObject([
          { table: { error: null, right: { uri: named(table) } } },
        ]);

      const dataset = (table: string) => ({ namespace: 'trino://trino.example.com', name: named(table) });
      const event = {
        eventType: 'COMPLETE',
        eventTime: new Date().toISOString(),
        run: { runId: randomUUID() },
        job: { namespace: 'trino', name: 'SOME' },
        inputs: [dataset('orders')],
        outputs: [dataset('customers')],
      };
      await api.post('/api/v1/lineage', event, as('SOME'));
      const { json } = await api.get(`/v1/pipelines/SOME/runs/${event.run.runId}?wait=60`, as('SOME'));
      expect(json.nodes.flatMap(({ table }: any) => table?.right?.uri ?? [])).toEqual([named('customers')]);
      await api.close();
    });
  });

  test('a pattern is not listed outside the roots', async () => {
    const config = { ...configOf(fixture().allowed), folder: tempFolder(), roots: [named('cust*')] };
    const matches = await withinRoots(rootsOf(config), () =>
      matchTables([named('*'), named('cust*')], { ...config, known: new Set(), limit: 10 }),
    );
    expect(matches).toMatchObject([
      { tables: [], problem: { code: 'outside_roots' } },
      { tables: [{ name: 'customers' }] },
    ]);
  });

  test('a schema is a dataset', async () => {
    const schema = `lake.${fixture().schema}`;
    const { tables } = await diff(schema, schema, { dataset: true });
    expect(tables.map(({ name, status }) => `${name} ${status}`)).toEqual(['customers identical', 'orders identical']);
  });

  test('a pattern finds tables', async () => {
    const options = { ...configOf(fixture().allowed), folder: tempFolder(), known: new Set<string>(), limit: 10 };
    const found = async (...patterns: string[]) =>
      (await matchTables(patterns, options))[0]!.tables.map(({ name, reference }) => [name, reference]);
    expect(await found(named('*'), '!cust*')).toEqual([['orders', named('orders')]]);
    expect(await found(`lake.${fixture().schema}*.c*`)).toEqual([
      [`${fixture().schema}.customers`, named('customers')],
    ]);
    const [tooMany] = await matchTables([named('*')], { ...options, limit: 1 });
    expect(tooMany!.problem?.code).toBe('too_many_nodes');
  });

  test.each([
    ['a missing table', 'allowed', 'nothing', 'table_not_found', /has no/],
    ['a denied table', 'denied', 'orders', 'access_denied', /denies access.*HTTP 403/],
    ['an expired token', 'expired', 'orders', 'access_denied', /refuses the token.*expired/],
  ] as const)('%s is an error that names it and the cause', async (_, who, table, code, cause) => {
    const report = await diff(named(table), named(table), {}, fixture()[who]);
    expect(report.tables[0]!.error).toEqual({ code, message: expect.stringMatching(cause) });
    expect(report.tables[0]!.error!.message).toContain(named(table));
    expect(fixture().secrets.filter((secret) => JSON.stringify(report).includes(secret))).toEqual([]);
  });

  test("runs are checked by a node's name for its table, and no credential is kept", async () => {
    const project = await newProject('', { catalogs: { lake: fixture().allowed } });
    await project.run({ orders: { table: named('orders@-1'), key: ['id'] } });
    const report = await project.run({ orders: { table: undefined, relation: named('orders'), key: ['id'] } });
    expect(report.nodes).toMatchObject([{ table: { right: { uri: named('orders') }, rows: { added: 2 } } }]);
    const kept = JSON.stringify(report) + bytesUnder(join(project.folder, '.driftline'));
    expect(kept).toContain(`"name":"${named('orders')}"`);
    expect(fixture().secrets.filter((secret) => kept.includes(secret))).toEqual([]);
  });
}
