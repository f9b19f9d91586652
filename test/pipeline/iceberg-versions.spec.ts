import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { blame } from '#blame';
import { matchTables } from '#datasets';
import { diffTables } from '#diff';
import { Engine } from '#engine';
import { nodesOf } from '#history';
import { configuredRun } from '#ingest';
import { Run, type BlameReport, type TableDiff } from '#model';
import { backfillPipeline, backtestPipeline, checkDescribedRun } from '#pipeline';
import { blameText, paintFor, versionsText } from '#report';
import { versionedReference } from '#sources';
import { folderDataset } from '../../libs/datasets/src/dataset.js';
import { tempFolder } from '../support/folders.js';
import { pyiceberg, usePyiceberg } from '../support/iceberg-session.js';
import { describeIf, describeShared, shared } from '../support/needs.js';
import { findingsOf, FIXED_ROW_COUNT, newProject } from '../support/project.js';
import { tickOf } from '../support/ticks.js';

const python = usePyiceberg();
const create = (folder: string, version = 2) => `create(${JSON.stringify(folder)}, ${version})`;
const append = (first: number, end: number) => `table.append(rows(${first}, ${end}))`;
const rollBack = (id?: string) => `table.manage_snapshots().rollback_to_snapshot(${id}).commit()`;
const ADD_COLUMN = "table.update_schema().add_column('qty', LongType()).commit()";

const commitsOf = ({ operations }: TableDiff) => operations.map(({ version, operation }) => `${operation} ${version}`);
const byMetadata = (left: string, right: string) => diffTables(left, right, { metadataOnly: true });
const fieldsOf = ({ rows }: BlameReport) =>
  rows.flatMap(({ fields }) => fields.map(({ column, change, at }) => `${column} ${change} ${at.version}`));

async function log(reference: string, page: { limit: number; cursor?: string } = { limit: 50 }) {
  return Engine.with({}, async (engine) => {
    const { versions, uri, choice } = (await versionedReference(engine, reference))!;
    return versions.list(engine, uri, choice, page);
  });
}

const logged = async (reference: string) => (await log(reference)).items.map(({ version }) => version);

async function newShop(pipeline: object = {}) {
  const nodes = { orders: { table: 'orders', key: ['id'], rules: FIXED_ROW_COUNT } };
  const project = await newProject('', { pipelines: { shop: { nodes, ...pipeline } } });
  const table = join(project.folder, 'orders');
  return {
    ...project,
    table,
    check: async () => checkDescribedRun(await project.context(), configuredRun((await project.context()).config)),
    blame: async (where: string, at = '') => blame(await project.context(), table + at, { where }),
    backfill: async () => backfillPipeline(await project.context(), 'shop', { limit: 100 }),
  };
}

describeIf(pyiceberg, 'pyiceberg', 'the versions of an Iceberg table', () => {
  test.each([1, 2])(
    'format %i is listed, compared, blamed and backfilled, and a compaction is no change',
    async (v) => {
      const shop = await newShop();
      const { table } = shop;
      const steps = [append(0, 100), append(100, 105), "update(7, 'paid')", 'compact()', 'table.delete("id = 8")'];
      const ids = await python(create(table, v), ...steps);
      const at = (index: number) => `${table}@v${ids[index]}`;

      const first = await log(table, { limit: 3 });
      const rest = await log(table, { limit: 3, cursor: first.next! });
      expect([...first.items, ...rest.items].map(({ version }) => version)).toEqual(ids.toReversed());
      expect(rest.next).toBeNull();
      expect(versionsText(rest, paintFor(false))[1]).toMatch(new RegExp(`^v${ids[1]} .* append +added-records=5 `));
      await expect(log(table, { limit: 3, cursor: 'x' })).rejects.toMatchObject({ code: 'invalid_cursor' });

      const diff = await diffTables(at(0), `${table}@-1`, { key: ['id'] });
      expect(diff).toMatchObject({
        left: { version: ids[0] },
        right: { version: ids[3] },
        rows: { added: 5, changed: 1 },
      });
      expect(commitsOf(diff)).toEqual([`append ${ids[1]}`, `overwrite ${ids[2]}`, `replace ${ids[3]}`]);
      const byTime = await diffTables(`${table}@${rest.items[0]!.timestamp}`, at(1));
      expect([byTime.status, byTime.left?.version]).toEqual(['identical', ids[1]]);

      expect(await byMetadata(at(2), at(3))).toMatchObject({ status: 'identical', right: { rows: 105 } });
      expect(await byMetadata(at(1), at(3))).toMatchObject({
        status: 'different',
        warnings: [{ code: 'rows_not_compared' }],
      });

      expect(fieldsOf(await shop.blame('id in (7, 102)'))).toEqual([
        `status updated ${ids[2]}`,
        `status inserted ${ids[1]}`,
      ]);
      expect(fieldsOf(await shop.blame('id = 7', `@v${ids[1]}`))).toEqual([`status inserted ${ids[0]}`]);
      expect((await shop.blame('id = 102', `@v${ids[1]}`)).filesRead).toBe(1);
      expect((await shop.blame('id = 8')).deleted?.version).toBe(ids[4]);

      const { runs } = await shop.backfill();
      expect(runs.map(({ versions }) => versions['orders'])).toEqual([ids[0], ids[1], ids[2], ids[4]]);
      expect(runs[0]!.id).toMatch(new RegExp(`-v${ids[0]}$`));
      expect(await shop.backfill()).toMatchObject({ runs: [], alreadyStored: 4 });
      expect(await backtestPipeline(await shop.context(), 'shop', { limit: 100 })).toMatchObject({ replayed: 4 });
    },
  );

  test('a check pins a snapshot, reads only new files, and falls back to profiles once it has expired', async () => {
    const shop = await newShop();
    // A smaller table is always profiled whole.
    const rows = 101_000;
    await python(create(shop.table), append(0, rows));
    await shop.check();
    await python(append(rows, rows + 5));
    const second = await shop.check();
    const [appended] = second.nodes;
    const run = await shop.find(second.run.id);
    const [record] = await shop.history.read((db) => nodesOf(db, run));
    expect(record!.snapshot).toMatchObject({ profile: { rows: rows + 5 }, tally: { rowsRead: rows } });
    expect(appended!.table).toMatchObject({ rows: { added: 5 }, work: { shortcuts: ['log'] } });
    const ids = await python('compact()');
    expect(await shop.check()).toMatchObject({ status: 'ok', nodes: [{ table: { status: 'identical' } }] });
    expect(shop.storedFiles()).toEqual([]);

    await python('table.delete("id >= 100")', `expire(${ids.join(', ')})`);
    const report = await shop.check();
    expect(findingsOf(report)).toContain('fail orders rowCount');
    const [warning] = report.nodes[0]!.table!.warnings;
    expect(warning).toMatchObject({ code: 'rows_unavailable', message: expect.stringContaining(ids[2]!) });
    expect(warning!.message).toContain('expired');
    const [field] = (await shop.blame('id = 90')).rows[0]!.fields;
    expect(field).toMatchObject({ change: 'atOrBefore', reason: { code: 'snapshot_expired' } });
  });

  test('expired snapshots between two prove nothing, though all that is left of the way is a compaction', async () => {
    const table = tempFolder();
    const ids = await python(create(table), append(0, 10), "update(7, 'paid')", 'compact()');
    await python(`expire(${ids[1]})`);
    expect((await byMetadata(`${table}@v${ids[0]}`, table)).status).toBe('skipped');
  });

  test('a rollback and a branch are followed by ancestry', async () => {
    const shop = await newShop();
    const { table } = shop;
    const [first, undone] = await python(create(table), append(0, 100), "update(7, 'lost')");
    await shop.check();
    const [, , compacted] = await python(rollBack(first), 'compact()');
    const diff = (await shop.check()).nodes[0]!.table!;
    expect(diff.rows).toMatchObject({ changed: 1 });
    expect(commitsOf(diff)).toEqual([`rollback ${first}`, `replace ${compacted}`]);
    expect((await byMetadata(`${table}@v${undone}`, table)).status).toBe('different');
    expect(fieldsOf(await shop.blame('id = 7'))).toEqual([`status inserted ${first}`]);

    const [, , , audited] = await python(
      `table.manage_snapshots().create_branch(${compacted}, 'audit').commit()`,
      "table.append(rows(100, 101), branch='audit')",
    );
    expect(await logged(table)).toEqual([compacted, first]);
    expect(await logged(`${table}@audit`)).toEqual([audited, compacted, first]);
    const staged = await diffTables(table, `${table}@audit`);
    expect([staged.right?.uri, ...commitsOf(staged)]).toEqual([table, `append ${audited}`]);
    expect(fieldsOf(await shop.blame('id = 100', '@audit'))).toEqual([`status inserted ${audited}`]);
  });

  test('a change of columns needs no snapshot to be seen', async () => {
    const shop = await newShop();
    const { table } = shop;
    const [id] = await python(create(table), append(0, 10), ADD_COLUMN);
    const report = await shop.blame('id = 7');
    expect(fieldsOf(report)).toEqual([`status inserted ${id}`, 'qty columnAdded null']);
    expect(blameText(report, paintFor(false)).join('\n')).toMatch(/since the last version +schema change/);

    await python(
      "table.update_schema().delete_column('qty').delete_column('status').commit()",
      "table.update_schema().add_column('status', table.schemas()[0].find_type('status')).commit()",
    );
    expect((await byMetadata(`${table}@v${id}`, table)).status).not.toBe('identical');
  });

  test('a schedule checks a table when it has a new snapshot or new columns', async () => {
    const shop = await newShop({ nodes: {}, tables: ['*'], settle: '0s', schedule: '5m' });
    const ticks = async () => Boolean(await tickOf(await shop.context()));
    await python(create(shop.table));
    const seen = [await ticks(), await ticks()];
    for (const step of [append(0, 10), "table.transaction().set_properties(a='b').commit_transaction()", ADD_COLUMN]) {
      await python(step);
      seen.push(await ticks());
    }
    expect(seen).toEqual([true, false, true, false, true]);
  });

  test('a run names the snapshot that it wrote', async () => {
    const shop = await newShop();
    const [version] = await python(create(shop.table), append(0, 10), append(10, 20));
    const { nodes } = await shop.run({ orders: { table: 'orders', version } });
    expect(nodes[0]!.table!.right).toMatchObject({ version, rows: 10 });
    const rounded = Run.safeParse({ pipeline: 'shop', nodes: [{ name: 'orders', version: 2 ** 60 }] });
    expect(rounded.error?.message).toContain('in quotes');
  });

  test('a folder is found as one table, with data or with none', async () => {
    const folder = tempFolder();
    await python(create(join(folder, 'db/full')), append(0, 10), create(join(folder, 'db/empty')));
    const [match] = await matchTables(['**'], { folder, known: new Set(), limit: 10 });
    expect(match!.tables.map(({ name }) => name)).toEqual(['db/empty', 'db/full']);
    expect([...(await folderDataset(folder)).tables.keys()].sort()).toEqual(['db/empty', 'db/full']);
    expect(await logged(join(folder, 'db/empty'))).toEqual([]);
  });
});

describeShared('the versions of Iceberg tables with delete files', () => {
  const tableOf = (name: string) => shared('corpus/iceberg', name, 'table');
  const snapshotsOf = (name: string): { id: string; rows: number }[] =>
    JSON.parse(readFileSync(shared('corpus/iceberg', name, 'expected.json'), 'utf8')).snapshots;

  test.each([
    'position-deletes',
    'equality-deletes',
    'deletion-vectors',
    'deletion-vectors-one-puffin',
    'v1-overwrite',
  ])('--metadata-only counts the rows of %s exactly, and agrees with the diff of its rows', async (name) => {
    const snapshots = snapshotsOf(name);
    for (const [index, { id, rows }] of snapshots.slice(1).entries()) {
      const before = snapshots[index]!;
      const [left, right] = [`${tableOf(name)}@v${before.id}`, `${tableOf(name)}@v${id}`];
      expect(await byMetadata(left, right)).toMatchObject({
        status: before.rows === rows ? (await diffTables(left, right)).status : 'different',
        left: { rows: before.rows },
        right: { rows },
      });
    }
  });

  test('blame sees an update and a deletion that deletion vectors made', async () => {
    const [table, ids] = [tableOf('deletion-vectors'), snapshotsOf('deletion-vectors').map(({ id }) => id)];
    const context = await (await newProject('')).context();
    expect(fieldsOf(await blame(context, table, { where: 'id = 70050' }))).toEqual([
      `part inserted ${ids[0]}`,
      `v updated ${ids[3]}`,
    ]);
    expect((await blame(context, table, { where: 'id = 70001' })).deleted?.version).toBe(ids[1]);
  });
});
