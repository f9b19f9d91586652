import { randomUUID } from 'node:crypto';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { diffTables } from '#diff';
import type { DiffOptions, TableDiff } from '#model';
import { SparkSession } from '../../libs/engines/src/spark/client/session.js';
import { caseNames, expectCase, readCase } from '../support/diff-cases.js';
import { tempFolder } from '../support/folders.js';
import { describeIf, projectRoot, shared } from '../support/needs.js';
import { FLOAT_TABLES } from '../support/float-tables.js';
import { writeParquet } from '../support/parquet.js';
import { useQuickSpark } from './quick-spark.js';

const url = process.env['TEST_SPARK_URL'];

useQuickSpark();

const onSpark = (left: string, right: string, options: DiffOptions) =>
  diffTables(left, right, { ...options, engine: 'spark' });

const answerOf = ({ error, status, left, right, rows, samples, explanations, warnings }: TableDiff) => ({
  error,
  status,
  sizes: [left?.rows, right?.rows],
  rows,
  samples,
  explanations,
  warnings,
});

async function expectAgreement(left: string, right: string, options: DiffOptions) {
  const diff = await onSpark(left, right, options);
  expect(diff.error).toBeNull();
  expect(answerOf(diff)).toEqual(answerOf(await diffTables(left, right, options)));
  return diff;
}

async function written(left: string, right: string) {
  const folder = tempFolder();
  return [
    await writeParquet(join(folder, 'l.parquet'), left),
    await writeParquet(join(folder, 'r.parquet'), right),
  ] as const;
}

const AT_ONCE = 4;

const REFUSED: Record<string, string> = {
  'csv-blank-lines': 'CSV',
  'csv-from-a-spreadsheet': 'CSV',
  'csv-leading-zeros': 'CSV',
  'decimal-60': 'DECIMAL(60',
};

describeIf(url && existsSync(shared('cases')), 'Spark and ../shared', 'the diff on Spark', () => {
  const names = caseNames().filter((name) => !REFUSED[name]);
  const batches = names.flatMap((_, at) => (at % AT_ONCE === 0 ? [[names.slice(at, at + AT_ONCE)]] : []));

  // With `test.concurrent`, Jest refuses a dynamic import as soon as any one test has ended.
  test.each(batches)('the cases %j', async (batch) => {
    const diffs = await Promise.all(
      batch.map((name) => {
        const { left, right, options, expect: expected } = readCase(name);
        // The key of a data package is found before an engine is chosen.
        const key = name === 'key-from-datapackage' ? { key: ['site', 'year'] } : {};
        return onSpark(left, right, { ...options, ...key, samples: expected.samples ? 5 : 0 });
      }),
    );
    for (const [at, diff] of diffs.entries()) {
      expect(diff.error?.code ?? '').not.toContain('spark');
      expectCase(diff, readCase(batch[at]!));
    }
  });

  test.each(Object.entries(REFUSED))('case %s is refused, as the manual says', async (name, cause) => {
    const { left, right, options } = readCase(name);
    const { error } = await onSpark(left, right, options);
    expect(error).toMatchObject({ code: 'unsupported_on_spark', message: expect.stringContaining(cause) });
    expect(readFileSync(join(projectRoot, 'docs/spark.md'), 'utf8')).toContain(`\`${name}\``);
  });

  test.each(['column-mapping-rename', 'dv-checkpoint-column-mapping'])(
    'the last change of the Delta table %s agrees with DuckDB',
    async (name) => {
      const table = shared('corpus/delta', name, 'table');
      expect((await expectAgreement(`${table}@-1`, table, {})).rows).not.toBeNull();
    },
  );

  test('samples of every type agree with DuckDB, and a masked value stays hidden', async () => {
    const row = (id: number, n: number) => `select ${id} as id, ${n}::tinyint as tiny, ${n}::ubigint as big,
      ${n}.1::float as single, if(${n} = 1, 'nan', '-inf')::double as odd, ${n}.50::decimal(38, 10) as money,
      date '1500-01-0${n}' as day, timestamp '1969-12-31 23:59:5${n}.5' as naive, timestamptz '2026-01-0${n} 00:00:00+09' as zoned,
      '2026-01-01 00:00:00.00000000${n}'::timestamp_ns as fine, '\\xFF${n}'::blob as bytes, 'secret ${n}' as hidden,
      map {'b': [${n}, null], 'a': null} as tags, {'z': ${n}, 'y': [date 'infinity']} as nest`;
    const tables = await written(row(1, 1), `${row(1, 2)} union all ${row(2, 1)}`);
    const diff = await expectAgreement(...tables, { key: ['id'], mask: ['hidden'] });
    expect(diff.rows).toMatchObject({ changed: 1, added: 1 });
    expect(diff.warnings).toEqual([]);
    expect(JSON.stringify(diff)).not.toContain('secret');
  });

  test('a repeated key pairs nested NULLs last, and retyped values keep their own types', async () => {
    const tables = await written(
      `from (values (1, [1, null], 1), (1, [1, 2], 2), (1, null, 3)) t(id, a, n)`,
      `select id, a, n::bigint as n from (values (1, [1, 3], 2), (1, [2], 1)) t(id, a, n)`,
    );
    const { rows } = await expectAgreement(...tables, { key: ['id'] });
    expect(rows).toMatchObject({ changed: 2, removed: 1, changedByColumn: { a: 2 } });
  });

  test('the default tolerance agrees with DuckDB', async () => {
    const { left, right, ...expected } = FLOAT_TABLES;
    expect((await expectAgreement(...(await written(left, right)), { key: ['id'] })).rows).toMatchObject(expected);
  });

  test('rounding, own tolerances and integers against floats agree with DuckDB', async () => {
    const tables = await written(
      `from (values (1, 1.005::double, 9007199254740993, 1.10, timestamp '2026-01-01 00:00:00'),
        (2, -2.125, 1152921504606846976, 1.10, timestamp '2026-01-01 00:00:00')) t(id, f, n, d, moment)`,
      `from (values (1, 1.01::double, 9007199254740992::double, 1.15, timestamp '2026-01-01 00:00:02'),
        (2, -2.13, 1152921504606846976, 1.16, timestamp '2026-01-01 00:00:03')) t(id, f, n, d, moment)`,
    );
    const { rows } = await expectAgreement(...tables, {
      key: ['id'],
      decimals: 2,
      tolerance: { d: 0.05, moment: '2s' },
    });
    expect(rows?.changedByColumn).toEqual({ f: 1, n: 1, d: 1, moment: 1 });
  });

  test('paths, partition values and the constants of a filter stay text', async () => {
    const folder = tempFolder();
    const odd = "it's \\n ${spark.master} `+[a]*";
    const rows = (last: number) =>
      `select i, if(i = 3, 'nan', i::varchar)::double as "a\`b", date '2026-01-01' + i::int as day from range(${last}) t(i)`;
    for (const [side, last] of [
      ['left', 5],
      ['right', 7],
    ] as const) {
      await writeParquet(join(folder, side, `p=${odd.replace('\\', '%5C')}`, 'a.parquet'), rows(last));
      await writeParquet(join(folder, side, 'p=10:30', 'a.parquet'), rows(2));
    }
    const where = `p in ('${odd.replace("'", "''")}', 'x') and "a\`b" > 1.5 and day not between '2026-01-07' and date '2026-01-08' + 1`;
    const diff = await expectAgreement(join(folder, 'left'), join(folder, 'right'), { where, mode: 'position' });
    expect(diff.rows).toMatchObject({ unchanged: 3, added: 1 });
  });

  test.each([
    [{ where: "upper(t) = 'A'" }, 'unsupported_on_spark', 'upper()'],
    [{ where: "t like 'a%'" }, 'unsupported_on_spark', 'LIKE'],
    [{ where: 'id > 1.5' }, 'unsupported_on_spark', '1.5'],
    [{ where: 'id in (select 1)' }, 'invalid_where', 'subquery'],
    [{ where: "t = 'a'", mask: ['t'] }, 'invalid_where', 'masked'],
    [{}, 'unsupported_on_spark', 'TIME in the column "clock"'],
    [{ exclude: ['clock'] }, 'unsupported_on_spark', '"v", Spark cannot compare DOUBLE as text'],
  ])('%j is refused by name', async (options, code, cause) => {
    const row = (v: string) => `select 1 as id, 'a' as t, time '10:00:00' as clock, ${v} as v`;
    const { error } = await onSpark(...(await written(row('1::double'), row("'1'"))), options);
    expect(error).toMatchObject({ code, message: expect.stringContaining(cause) });
  });

  test('Iceberg snapshots are read from their files, or by Iceberg where they have deletes', async () => {
    const folder = tempFolder();
    const [table, moved] = [join(folder, 'db/t'), join(folder, 'moved')];
    const catalog = `lake${randomUUID().slice(0, 8)}`;
    await SparkSession.with({}, async (session) => {
      for (const statement of [
        `set spark.sql.catalog.${catalog} = org.apache.iceberg.spark.SparkCatalog`,
        `set spark.sql.catalog.${catalog}.type = hadoop`,
        `set spark.sql.catalog.${catalog}.warehouse = ${folder}`,
        `use ${catalog}`,
        `create table db.t using iceberg partitioned by (part) tblproperties ('write.delete.mode' = 'merge-on-read')
          as select id, int(id % 2) as part, named_struct('a', id) as nested, 'x' as word from range(10)`,
        'alter table db.t rename column word to label',
        'delete from db.t where id = 3',
        'alter table db.t add column qty int',
      ])
        await session.run(statement);
    });
    const key = { key: ['id'] };
    const diff = await expectAgreement(`${table}@-1`, table, key);
    expect(diff.rows).toMatchObject({ removed: 1, unchanged: 9 });
    await expectAgreement(`${table}@v${diff.right!.version}`, `${table}@-1`, key);
    // Iceberg's reader would read the original.
    cpSync(table, moved, { recursive: true });
    expect((await onSpark(`${moved}@-1`, moved, key)).error).toMatchObject({ code: 'unsupported_on_spark' });
  });

  test('a path that Hadoop cannot match is refused', async () => {
    const path = await writeParquet(join(tempFolder(), 'a:[b]', 'c.parquet'), 'select 1 as id');
    expect((await onSpark(path, path, {})).error).toMatchObject({ code: 'unsupported_on_spark' });
  });

  test('a file that Spark passes over is an error, not an empty table', async () => {
    const path = await writeParquet(join(tempFolder(), '_hidden.parquet'), 'select 1 as id');
    expect((await onSpark(path, path, {})).error).toMatchObject({ code: 'spark_cannot_read' });
  });
});
