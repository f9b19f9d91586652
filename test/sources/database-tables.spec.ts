import { copyFileSync } from 'node:fs';
import { diffTables } from '#diff';
import { Engine } from '#engine';
import { withinRoots } from '#storage';
import { databasesAt, openTable, pinTable, withoutCredentials } from '#sources';
import { newPostgresDatabase, onServer, postgresUrl } from '../support/databases.js';
import { writeDuckdb } from '../support/duckdb.js';
import { tempFolder } from '../support/folders.js';
import { describeIf } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';
import { findingsOf, newProject, orders } from '../support/project.js';
import { open, textRows } from '../support/table-rows.js';

const folder = tempFolder();
const rowsOf = (reference: string) =>
  Engine.with({}, async (engine) => textRows(engine, await open(engine, reference)));
const SAME = { status: 'identical', error: null };

test.each([
  ['postgres://u:secret@h:1/d#"a@b"', 'postgres://u@h:1/d#"a@b"'],
  ['postgres://u:se#c/ret@h/d#t', 'postgres://u@h/d#t'],
  ['postgres://h/d?password=secret&sslmode=require#t', 'postgres://h/d?sslmode=require#t'],
  ['a:b@v1', 'a:b@v1'],
])('withoutCredentials: %s', (given, shown) => expect(withoutCredentials(given)).toBe(shown));

describe('DuckDB', () => {
  const shop = `${folder}/shop.duckdb`;
  beforeAll(async () => {
    await writeParquet(`${folder}/orders.parquet`, orders(5));
    await writeDuckdb(
      shop,
      `create table orders as ${orders(5)}; create view "a.b" as from shop.main.orders;
      create view outer_rows as from '${folder}/orders.parquet'; create table every as from test_all_types();
      create table wide as select [170141183460469231731687303715884105727] a, interval 1 microsecond b`,
    );
  });

  test('tables and views equal Parquet, also in a renamed copy', async () => {
    copyFileSync(shop, `${folder}/copy.duckdb`);
    expect(await diffTables(`${shop}#orders`, `${folder}/orders.parquet`, { mode: 'position' })).toMatchObject(SAME);
    expect(await diffTables(`${shop}#"a.b"`, `${folder}/copy.duckdb#main."a.b"`)).toMatchObject(SAME);
  });

  test('every type is read', async () => {
    expect(await rowsOf(`${shop}#every`)).toHaveLength(3);
    expect(await rowsOf(`${shop}#wide`)).toEqual([['[170141183460469231731687303715884105727]', '00:00:00.000001']]);
  });

  test('faults are named', async () => {
    await expect(rowsOf(`${shop}#ordrs`)).rejects.toThrow('Did you mean main.orders?');
    await expect(rowsOf(`${folder}/orders.parquet#t`)).rejects.toMatchObject({ code: 'not_a_database' });
    await expect(rowsOf(`${shop}#"a.b"`)).rejects.toThrow('no order');
  });

  test('a view cannot leave the roots', async () => {
    const inner = tempFolder();
    copyFileSync(shop, `${inner}/shop.duckdb`);
    await Engine.with({}, (engine) =>
      withinRoots([inner, engine.scratchFolder], async () => {
        expect((await open(engine, `${inner}/shop.duckdb#orders`)).rows).toBe(5);
        await expect(open(engine, `${inner}/shop.duckdb#outer_rows`)).rejects.toMatchObject({ code: 'outside_roots' });
      }),
    );
  });

  test('a file written after pinning is superseded', () =>
    Engine.with({}, async (engine) => {
      const pin = await pinTable(engine, `${shop}#orders`);
      await writeDuckdb(shop, 'create table later (a int)');
      await expect(openTable(engine, pin)).rejects.toMatchObject({ code: 'snapshot_superseded' });
    }));

  test('check keeps rows that the next run overwrites', async () => {
    const project = await newProject('');
    const run = async (rows: number) => {
      await writeDuckdb(`${project.folder}/s.duckdb`, `create or replace table t as ${orders(rows)}`);
      return project.run({ t: { table: 's.duckdb#t', key: ['id'] } });
    };
    await run(100);
    expect((await run(20)).nodes[0]!.table!.rows).toMatchObject({ removed: 80, unchanged: 20 });
  });
});

describeIf(postgresUrl, 'PostgreSQL', 'PostgreSQL', () => {
  let url: string;
  beforeAll(async () => {
    url = await newPostgresDatabase();
    const database = new URL(url).pathname.slice(1);
    await onServer(
      `alter database ${database} set DateStyle = 'German'; alter database ${database} set TimeZone = 'Asia/Tokyo';
      create type mood as enum ('ok'); create domain price as numeric(5,2);
      create table t (id int8 primary key, n numeric, p price, f float8, z timestamptz, bc timestamp, inf date, b bytea,
        j jsonb, m mood, a int[], yes boolean, s text, i interval, u time);
      insert into t values (9007199254740993, 1.50, 2, 'NaN', '2026-01-01 00:00:00.000001Z', '0044-03-15 01:00 BC',
        'infinity', '\\x00ff', '{"a": 1}', 'ok', '{{1,NULL}}', true, E'a\\n"\\\\', '1 year 2 days 3.5 seconds', '01:02:03');
      create table odd as select 'NaN'::numeric a, 1e40 + 0.5 b, '[0:0]={1}'::int[] c, interval '-1 microsecond' d`,
      url,
    );
  });

  test('a table equals the same values in Parquet', async () => {
    const file = await writeParquet(
      `${folder}/t.parquet`,
      `select 9007199254740993 id, 1.5::decimal(9,3) n,
      2::decimal(5,2) p, 'nan'::double f, timestamptz '2026-01-01 00:00:00.000001Z' z, timestamp '0044-03-15 (BC) 01:00:00' bc,
      date 'infinity' inf, from_hex('00ff') b, '{"a": 1}' j, 'ok' m, [[1, null]] a, true yes, 'a' || chr(10) || '"\\' s,
      interval '1 year 2 days 3.5 seconds' i, time '01:02:03' u`,
    );
    expect(await diffTables(`${url}#t`, file, { key: ['id'] })).toMatchObject(SAME);
  });

  test('values that no DuckDB type holds keep their text', async () => {
    const odd = await writeParquet(`${folder}/odd.parquet`, `select 'NaN' a, '1${'0'.repeat(40)}.5' b, '[0:0]={1}' c`);
    expect((await diffTables(`${url}#odd`, odd)).rows).toMatchObject({ added: 0, removed: 0, unchanged: 1 });
  });

  test('tables are listed with their keys, and refused under roots', async () => {
    expect(await Engine.with({}, async (engine) => (await databasesAt(url))?.tables(engine, url))).toEqual([
      { name: 'odd', reference: `${url}#public.odd` },
      { name: 't', reference: `${url}#public.t`, key: ['id'] },
    ]);
    await expect(withinRoots([folder], () => rowsOf(`${url}#t`))).rejects.toMatchObject({ code: 'outside_roots' });
  });

  test('check keeps the rows and not the password', async () => {
    const project = await newProject('');
    const node = { t: { table: `${url}?password=hunter2#live`, key: ['id'] } };
    await onServer('create table live as select generate_series(1, 100) id, 1.5 n', url);
    await project.run(node);
    await onServer('delete from live where id > 20', url);
    const report = await project.run(node);
    expect(report.nodes[0]!.table!.rows).toMatchObject({ removed: 80, unchanged: 20 });
    expect(findingsOf(report)).toContain('fail t rowCount');
    expect(JSON.stringify(report)).not.toContain('hunter2');
  });
});
