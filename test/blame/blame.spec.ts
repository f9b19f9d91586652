import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { blame, type BlameRequest } from '#blame';
import { loadConfig } from '#config';
import type { BlameReport } from '#model';
import { blameText, paintFor } from '#report';
import { driftline } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';
import { describeShared, shared } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';
import { newProject } from '../support/project.js';

type Order = [id: number, status: string | null, qty: number];

const field = (name: string, type: unknown, physicalName = name) => ({
  name,
  type,
  metadata: { 'delta.columnMapping.physicalName': physicalName },
});
const ORDERS = [field('id', 'long'), field('status', 'string'), field('qty', 'integer')];

const metaData = (fields: object[]) => ({
  metaData: {
    id: 'orders',
    schemaString: JSON.stringify({ type: 'struct', fields }),
    configuration: { 'delta.columnMapping.mode': 'name' },
  },
});

/** A Delta table whose commits are written action by action. */
function newTable(fields: object[] = ORDERS, folder = join(tempFolder(), 'orders')) {
  mkdirSync(join(folder, '_delta_log'), { recursive: true });
  let version = 0;
  return {
    folder,
    commit(operation: string, ...actions: object[]) {
      const head = version === 0 ? [{ protocol: { minReaderVersion: 2 } }, metaData(fields)] : [];
      const lines = [{ commitInfo: { operation } }, ...head, ...actions].map((action) => JSON.stringify(action));
      writeFileSync(join(folder, '_delta_log', `${String(version++).padStart(20, '0')}.json`), lines.join('\n'));
    },
    /** Orders get statistics on their id, and a query none. */
    async add(path: string, rows: Order[] | string, dataChange = true) {
      if (typeof rows === 'string') {
        await writeParquet(join(folder, path), rows);
        return { add: { path, dataChange } };
      }
      const values = rows.map(([id, status, qty]) => `(${id}, ${status ? `'${status}'` : 'null::varchar'}, ${qty})`);
      await writeParquet(join(folder, path), `from (values ${values.join()}) t(id, status, qty)`);
      const ids = rows.map(([id]) => id);
      const stats = JSON.stringify({ minValues: { id: Math.min(...ids) }, maxValues: { id: Math.max(...ids) } });
      return { add: { path, dataChange, stats } };
    },
  };
}

const remove = (path: string, dataChange = true) => ({ remove: { path, dataChange } });

async function ask(table: string, where: string, rest: Partial<BlameRequest> = {}) {
  const config = await loadConfig(join(tempFolder({ 'driftline.yaml': '{}' }), 'driftline.yaml'));
  return blame({ config }, table, { where, ...rest });
}

/** Each field as `status updated v2: "open" > "paid"`. */
const told = ({ rows }: BlameReport) =>
  rows.flatMap(({ fields }) =>
    fields.map((one) => {
      const point = one.at.version === null ? `run ${one.at.run?.id ?? 'none'}` : `v${one.at.version}`;
      const before = one.change === 'updated' ? `${JSON.stringify(one.before)} > ` : '';
      return `${one.column} ${one.change} ${point}: ${before}${JSON.stringify(one.after)}`;
    }),
  );

/** Order 7 is written in v0, paid in v2, carried along by a MERGE in v3, and compacted in v4. */
async function shop() {
  const table = newTable();
  table.commit(
    'WRITE',
    await table.add('a', [
      [7, 'open', 1],
      [8, 'open', 1],
    ]),
  );
  table.commit('WRITE', await table.add('b', [[20, 'open', 1]]));
  table.commit(
    'UPDATE',
    remove('a'),
    await table.add('c', [
      [7, 'paid', 1],
      [8, 'open', 1],
    ]),
  );
  table.commit(
    'MERGE',
    remove('c'),
    await table.add('d', [
      [7, 'paid', 1],
      [8, null, 5],
    ]),
  );
  const compacted = await table.add(
    'e',
    [
      [7, 'paid', 1],
      [8, null, 5],
      [20, 'open', 1],
    ],
    false,
  );
  table.commit('OPTIMIZE', remove('b', false), remove('d', false), compacted);
  table.commit('WRITE', await table.add('f', [[30, 'open', 1]]));
  return table;
}

const ORDER_7 = ['status updated v2: "open" > "paid"', 'qty inserted v0: 1'];

describe('blame on a Delta table', () => {
  test('names the commit that changed each field, and reads no file that is ruled out', async () => {
    const { folder } = await shop();
    for (const path of ['b', 'd', 'f']) writeFileSync(join(folder, path), 'not Parquet');
    const report = await ask(folder, 'id = 7');
    expect(told(report)).toEqual(ORDER_7);
    expect(report.rows[0]!.fields[0]!.at.operation).toBe('UPDATE');
    expect(report.filesRead).toBe(3);
  });

  test('stops once every field is settled, and starts at the version given', async () => {
    const { folder } = await shop();
    expect(told(await ask(`${folder}@v1`, 'id = 7'))).toEqual(['status inserted v0: "open"', 'qty inserted v0: 1']);
    writeFileSync(join(folder, 'a'), 'not Parquet');
    expect(told(await ask(folder, 'id = 8'))).toEqual(['status updated v3: "open" > null', 'qty updated v3: 1 > 5']);
    await expect(ask(folder, 'id = 7')).rejects.toMatchObject({ code: 'corrupt_file' });
  });

  test('follows the key and never the filter', async () => {
    const { folder } = await shop();
    expect(told(await ask(folder, "status = 'paid'", { key: ['id'] }))).toEqual(ORDER_7);
    expect(told(await ask(folder, "id = 7 and status = 'paid'"))).toEqual(ORDER_7);
    for (const [table, where] of [
      [folder, "status = 'paid'"],
      [`${folder}@v2`, "status = 'paid'"],
      [folder, 'qty > 1'],
    ]) {
      await expect(ask(table!, where!)).rejects.toMatchObject({ code: 'missing_key' });
    }
  });

  test('a vacuumed file ends the trail', async () => {
    const { folder } = await shop();
    rmSync(join(folder, 'a'));
    expect(told(await ask(folder, 'id = 7'))).toEqual(['status atOrBefore v2: "paid"', 'qty atOrBefore v2: 1']);
  });

  test('a deletion, a new insertion and a RESTORE', async () => {
    const table = newTable();
    const first = await table.add('a', [[7, 'open', 1]]);
    table.commit('WRITE', first);
    table.commit('DELETE', remove('a'));
    table.commit('WRITE', await table.add('b', [[7, 'open', 2]]));
    table.commit('RESTORE', remove('b'), first);
    expect(await ask(`${table.folder}@v1`, 'id = 7')).toMatchObject({ matched: 0, deleted: { version: 1 } });
    expect(await ask(table.folder, 'id = 9')).toMatchObject({ matched: 0, deleted: null, filesRead: 0 });
    expect(told(await ask(table.folder, 'id = 7'))).toEqual(['status inserted v2: "open"', 'qty updated v3: 2 > 1']);
  });

  test('a repeated key is said, now or in the past', async () => {
    const table = newTable();
    table.commit(
      'WRITE',
      await table.add('a', [
        [7, 'open', 1],
        [7, 'paid', 1],
      ]),
    );
    table.commit('DELETE', remove('a'), await table.add('b', [[7, 'paid', 1]]));
    expect(await ask(`${table.folder}@v0`, "status = 'paid'", { key: ['id'] })).toMatchObject({
      rows: [{ copies: 2, fields: [] }],
      warnings: [{ code: 'duplicate_keys' }],
    });
    const [status] = (await ask(table.folder, 'id = 7')).rows[0]!.fields;
    expect(status).toMatchObject({ change: 'atOrBefore', at: { version: 1 }, reason: { code: 'duplicate_keys' } });
  });

  test('renames, wider types, NaN and the order of a map are no change, and a new column is one', async () => {
    const struct = (name: string) => ({ type: 'struct', fields: [field(name, 'double', 'x')] });
    const tags = field('tags', { type: 'map', keyType: 'string', valueType: 'integer' });
    const table = newTable([field('id', 'integer'), field('n', 'integer'), field('s', struct('x')), tags]);
    const row = (map: string) => `select 7 as id, 1 as n, {x: 'nan'::double} as s, map {${map}} as tags`;
    table.commit('WRITE', await table.add('a', row("'a': 1, 'b': 2")));
    const renamed = [field('order_id', 'long', 'id'), field('count', 'long', 'n'), field('s', struct('y')), tags];
    table.commit('RENAME COLUMN', metaData(renamed));
    table.commit('ADD COLUMNS', metaData([...renamed, field('n', 'string', 'other')]));
    table.commit('MERGE', remove('a'), await table.add('b', row("'b': 2, 'a': 1")));
    expect(told(await ask(table.folder, 'order_id = 7'))).toEqual([
      'count inserted v0: "1"',
      's inserted v0: {"y":"NaN"}',
      'tags inserted v0: [{"key":"a","value":1},{"key":"b","value":2}]',
      'n columnAdded v2: null',
    ]);
    expect(told(await ask(`${table.folder}@v0`, 'id = 7', { mask: ['count'] }))[0]).toBe('n inserted v0: "***"');
  });

  test('masks, and cuts at the limit', async () => {
    const { folder } = await shop();
    const report = await ask(folder, 'qty > 0', { key: ['id'], mask: ['status'], limit: 1 });
    expect(told(report)).toEqual(['status updated v2: "***" > "***"', 'qty inserted v0: 1']);
    expect(report).toMatchObject({ matched: 4, truncated: true });
    expect(blameText(report, paintFor(false))).toContain('Cut at 1 row. Narrow --where, or raise --limit.');
    await expect(ask(folder, "status = 'paid'", { mask: ['status'] })).rejects.toMatchObject({ code: 'invalid_where' });
    await expect(ask(folder, 'id = 7', { mask: ['stat'] })).rejects.toMatchObject({ code: 'unknown_column' });
  });

  test('the command prints values as text, and creates no history', async () => {
    const table = newTable();
    table.commit('WRITE', await table.add('a', [[7, '\u001b[2J', 1]]));
    const cwd = tempFolder();
    const { exit, stdout, stderr } = await driftline(['blame', table.folder, '--where', 'id=7'], { cwd });
    expect({ exit, stderr }).toEqual({ exit: 0, stderr: '' });
    expect(stdout).toMatch(/status +"\\u001b\[2J" +\(row inserted\) +v0 .* WRITE/);
    expect(existsSync(join(cwd, '.driftline'))).toBe(false);
  });
});

describe('blame with a history', () => {
  const order = (status: string, qty: number) => `select 7 as id, '${status}' as status, ${qty} as qty, 'x' as note`;

  test('walks the snapshots, with the key and the mask of the config', async () => {
    const orders = { table: 'orders.parquet', key: ['id'], mask: ['note'] };
    const project = await newProject('', { pipelines: { shop: { nodes: { orders } } } });
    const path = await writeParquet(join(project.folder, 'orders.parquet'), order('open', 1));
    const blamed = async () => told(await blame(await project.context(), path, { where: "status = 'paid'" }));
    await expect(blamed()).rejects.toMatchObject({ code: 'no_snapshots' });
    for (const status of ['open', 'open', 'paid', 'paid']) await project.run({ orders: order(status, 1) });
    await writeParquet(path, order('paid', 2));
    expect(await blamed()).toEqual([
      'status updated run 3: "open" > "paid"',
      'qty updated run none: 1 > 2',
      'note atOrBefore run 1: "***"',
    ]);
    rmSync(project.history.snapshots.root, { recursive: true });
    expect((await blamed())[0]).toBe('status atOrBefore run none: "paid"');
  });

  test('names the run that first saw a Delta version', async () => {
    const project = await newProject('');
    const { folder } = await shop();
    for (const version of [1, 3, 5]) await project.run({ orders: { table: folder, version } });
    const { rows } = await blame(await project.context(), folder, { where: 'id = 7' });
    expect(rows[0]!.fields.map(({ at }) => [at.version, at.run?.id])).toEqual([
      [2, '2'],
      [0, '1'],
    ]);
  });
});

describeShared('blame on the Delta corpus', () => {
  const table = (name: string) => shared('corpus/delta', name, 'table');

  test('a row that RESTORE brought back', async () => {
    expect(told(await ask(table('restore'), 'id = 150'))).toEqual(['id inserted v3: "150"']);
  });

  test('deletion vectors change no other row, and each deletion is found', async () => {
    const { rows } = await ask(`${table('dv-replaced')}@v0`, 'true', { key: ['id'], limit: 50 });
    const left = await ask(table('dv-replaced'), 'true', { key: ['id'], limit: 50 });
    expect(left.rows.map(({ fields }) => fields[0]!.at.version)).toEqual(Array(47).fill(0));
    const gone = rows.filter(({ key }) => !left.rows.some((row) => row.key['id'] === key['id']));
    const found = [];
    for (const { key } of gone)
      found.push((await ask(table('dv-replaced'), `id = ${Number(key['id'])}`)).deleted?.version);
    expect(new Set(found)).toEqual(new Set([1, 2, 3]));
  });

  test('a cleaned log ends the trail', async () => {
    const { rows } = await ask(table('log-cleaned'), 'true', { key: ['id'] });
    const ends = rows.flatMap(({ fields }) => fields.filter(({ change }) => change === 'atOrBefore'));
    expect(new Set(ends.map(({ at }) => at.version))).toEqual(new Set([3]));
  });

  test('statistics that a checkpoint holds as a struct rule out files', async () => {
    const report = await ask(table('checkpoint-multi-part-struct-stats'), 'id = 1000');
    expect(report).toMatchObject({ matched: 0, filesRead: 0 });
  });
});
