import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { literal, printedSql, sql } from '#engine';
import { measureEffect, reasonOf, Sandbox, type Budget } from '#replay';
import { openTable, pinTable } from '#sources';

const folder = mkdtempSync(join(tmpdir(), 'driftline-sandbox-'));
const secret = join(folder, 'secret.csv');
writeFileSync(secret, 'word\nswordfish\n');
afterAll(() => rmSync(folder, { recursive: true }));

const outcomeOf = (work: Promise<unknown>): Promise<string> => work.then(() => 'ran', reasonOf);

test('SQL sees real names and types, in each version of a table, and a clock that stands', async () => {
  await Sandbox.with({ now: new Date('2020-02-03T04:05:06Z') }, async (sandbox) => {
    const add = async (file: string, select: string): Promise<string> => {
      const path = join(folder, file);
      await sandbox.engine.run(sql`copy (${printedSql(select)}) to ${literal(path)}`);
      return sandbox.add(await openTable(sandbox.engine, await pinTable(sandbox.engine, path)));
    };
    const one = await add(
      'one.parquet',
      `select 1 as "Order Id", {city: 'Oslo', tags: [{n: 2}]} as address, timestamptz '2020-01-01 00:00+02' as "at"`,
    );
    const two = await add('two.parquet', 'select 5 as "Order Id"');
    expect(
      await sandbox.rows(`
        select a."Order Id" + b."Order Id" as total, address.city, address.tags[1].n as n, typeof("at") as kind, hour("at")::int as hour,
          current_date as today, current_timestamp::varchar as moment, localtimestamp::varchar as here
        from ${one} a, ${two} b; -- the end`),
    ).toEqual([
      {
        total: 6,
        city: 'Oslo',
        n: 2,
        kind: 'TIMESTAMP WITH TIME ZONE',
        hour: 22,
        today: '2020-02-03',
        moment: '2020-02-03 04:05:06+00',
        here: '2020-02-03 04:05:06',
      },
    ]);
  });
});

test('SQL that reads or writes anything else is refused, and the sandbox goes on', async () => {
  const written = join(folder, 'written.csv');
  const [other, notOne] = [
    "the SQL reads something other than the node's inputs",
    'the SQL is not one SELECT that DuckDB can read',
  ];
  const cases = {
    [`from read_csv('${secret}')`]: other,
    [`from '${secret}'`]: other,
    [`select (select content from read_text('${secret}'))`]: other,
    [`from glob('${folder}/*')`]: other,
    [`from query('select 1')`]: other,
    'from duckdb_settings()': other,
    'from information_schema.tables': other,
    'from (with pg_settings as (select 1) from pg_settings), pg_settings': other,
    "select current_setting('temp_directory')": 'the SQL calls current_setting(), which a replay may not',
    'select sleep_ms(100000)': 'the SQL calls sleep_ms(), which a replay may not',
    'with gone as (delete from t returning *) from gone': 'the SQL does more than select',
    'describe select 1': 'the SQL does more than select',
    [`copy (select 1) to '${written}'`]: notOne,
    [`select 1; copy (select 1) to '${written}'`]: notOne,
    [`select 1) to '${written}' --`]: notOne,
    [`attach '${written}'`]: notOne,
    'select 1; select 2': notOne,
    'set threads = 4': notOne,
    "select word::int from (values ('swordfish')) t(word)": 'the SQL fails in DuckDB (conversion error)',
    'select gone from range(1)': 'the SQL names a column "gone" that its inputs do not have',
    'with recursive n(i) as (select 1 union all select i + 1 from n where i < 3) from n': 'ran',
  };
  await Sandbox.with({}, async (sandbox) => {
    const outcomes: Record<string, string> = {};
    for (const select of Object.keys(cases)) outcomes[select] = await outcomeOf(sandbox.table(select));
    expect(outcomes).toEqual(cases);
  });
  expect(readdirSync(folder)).not.toContain('written.csv');
});

const MB = 2 ** 20;

test.each<[string, string, Partial<Budget>, RegExp]>([
  [
    'a loop',
    'with recursive n(i) as (select 1 union all select i from n) select count(*) from n',
    { timeMs: 1000 },
    /took more than/,
  ],
  [
    'a cross join',
    'select sum(a.range * b.range) from range(9999999) a, range(9999999) b',
    { timeMs: 1000 },
    /took more/,
  ],
  [
    'a constant that takes long to fold',
    "select levenshtein(repeat('ab', 400000), repeat('ba', 400000))",
    { timeMs: 1000 },
    /took more than/,
  ],
  ['a huge constant', "select length(repeat('x', 2000000000))", { memoryBytes: 100 * MB }, /out of memory/],
  [
    'a sort that spills',
    'select md5(range::varchar) from range(19000000) order by 1',
    { memoryBytes: 50 * MB, diskBytes: MB },
    /out of memory/,
  ],
  ['endless rows', 'from range(1000000000000)', { rows: 1000 }, /more than 1,000 rows/],
  ['a large result', 'select md5(range::varchar) from range(19000000)', { diskBytes: MB }, /too large/],
])('%s is stopped, and leaves no file', async (_, select, budget, reason) => {
  let scratch = folder;
  const outcome = await outcomeOf(
    Sandbox.with({ budget }, (sandbox) => {
      scratch = sandbox.engine.scratchFolder;
      return sandbox.table(select);
    }),
  );
  expect(outcome).toMatch(reason);
  expect(existsSync(scratch)).toBe(false);
});

test('with no key, an effect still names the columns that changed', async () => {
  await Sandbox.with({}, async (sandbox) => {
    const rows = (columns: string, rest = ''): ReturnType<Sandbox['table']> =>
      sandbox.table(`select range as id, range % 7 as kind, ${columns} from range(1, 101) ${rest}`);
    const before = await rows("range * 1.5::double as price, 'a' || range as code");
    const effectOf = async (columns: string, rest?: string): Promise<unknown> =>
      measureEffect(sandbox.engine, before, await rows(columns, rest));
    expect(await effectOf("range * 3::double as price, 'A' || range as code", 'where range > 10')).toMatchObject({
      added: 0,
      removed: 10,
      changed: 90,
      columns: [
        { name: 'price', rows: 90, how: 'multiplied by 2' },
        { name: 'code', rows: 90, how: 'changed to upper case' },
      ],
    });
    expect(await effectOf('range * 1.5::double + 1e-11 as price, 1 as one')).toMatchObject({
      added: 0,
      removed: 0,
      changed: 0,
      addedColumns: ['one'],
      removedColumns: ['code'],
    });
  });
});
