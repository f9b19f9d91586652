import { compareOnChosenEngine } from '#diff';
import { sql } from '#engine';
import { engineFor, withConnection } from '#engines';
import { changesBefore } from '#history';
import type { DiffOptions, NodeConfig } from '#model';
import { profileNode } from '#profile';
import { sideValueOf, type Handling } from '#query';
import { describeTable, pinTable, type Table } from '#sources';
import { caseTables } from '../support/case-tables.js';
import { newPostgresDatabase, onServer, postgresUrl } from '../support/databases.js';
import { describeIf } from '../support/needs.js';
import { loading } from '../support/postgres-tables.js';
import { findingsOf, newProject, orders } from '../support/project.js';
import { queryTables } from '../support/query-tables.js';
import { copyToTrino, newTrinoSchema, trinoUrl } from '../support/trino.js';
import { useQuickSpark } from './quick-spark.js';

const { engine: local, tableOf: fileOf } = queryTables();
const AVAILABLE = { duckdb: true, spark: process.env['TEST_SPARK_URL'], postgres: postgresUrl, trino: trinoUrl };
useQuickSpark();

const SALES = `(select i::int as id, ['DE', 'FR', 'JP', 'US'][i % 4 + 1] as country, (i * 1.37 + 1.01)::decimal(12, 2) as price,
  (i + 1) / 7 as ratio, timestamp '2026-12-01' + to_minutes(i) as seen, ' Name ' || i as buyer,
  ['new', 'paid', 'sent'][i % 3 + 1] as state, i * 3 as qty from range(100) t(i))`;

/** `perDay` trips on each of the last `days` days of 2025, and on the first of 2026, whose distances are in `unit`s. */
const tripsOf = (days: number, perDay: number, unit = 1) => `(select i as id,
  date '2026-01-01' + (i // ${perDay} - ${days})::int as day, day + to_minutes(i * 97 % 1440) as seen,
  ((20 + i * 37 % 60) * if(day = '2026-01-01', ${unit}, 1))::decimal(12, 2) as miles,
  [0.25, -1.5, 'nan'::double, null][i % 4 + 1] as tip, ['Air', 'rail ', 'N/A', 'é😀'][i % 4 + 1] as mode,
  i % 3 = 0 as is_paid, [i % 2] as legs from range(${(days + 1) * perDay}) t(i))`;

/** The report of the second of two runs, and the change that the history keeps of it. */
async function secondRun(node: object, before: string, after: string) {
  const shop = await newProject('', { pipelines: { shop: { nodes: { trips: node } } } });
  await shop.run({ trips: before });
  const report = await shop.run({ trips: after });
  const next = { pipeline: 'shop', environment: 'default', name: 'trips', startedAt: '2027' };
  const [last] = await shop.history.read((db) => changesBefore(db, next, 1));
  return { report, change: last?.change };
}

let database: Promise<string> | undefined;
let loaded = 0;

/** A query's rows as a table that is left in PostgreSQL. */
async function inPostgres(query: string): Promise<Table> {
  const [url, { pin }, table] = [await (database ??= newPostgresDatabase()), await fileOf(query), `t${loaded++}`];
  const [rows] = await caseTables(local(), [pin.uri, pin.uri]);
  await onServer(loading(table, rows!), url);
  return describeTable(local(), await pinTable(local(), `${url}#${table}`));
}

let schema: Promise<string> | undefined;

async function inTrino(query: string): Promise<Table> {
  const reference = await copyToTrino(local(), await fileOf(query), await (schema ??= newTrinoSchema()));
  return describeTable(local(), await pinTable(local(), reference));
}

for (const engine of ['duckdb', 'spark', 'postgres', 'trino'] as const) {
  describeIf(AVAILABLE[engine], engineFor({ engine }).title, `the engine ${engine}`, () => {
    const tableOf = { duckdb: fileOf, spark: fileOf, postgres: inPostgres, trino: inTrino }[engine];
    const diff = async (left: string, right: string, options: DiffOptions, handling?: Handling) =>
      compareOnChosenEngine(local(), 't', await tableOf(left), await tableOf(right), { ...options, engine }, handling);

    /** This engine's profile, and the local one's, whose numbers the suites of profiles check. */
    async function profiles(query: string, node: NodeConfig) {
      const table = await tableOf(query);
      return {
        own: await profileNode(local(), table, { ...node, engine }),
        reference: await profileNode(local(), table, { ...node, engine: 'duckdb' }),
      };
    }

    test('counts and explains a keyed diff, finds a rename, and shows an observer every column', async () => {
      const edits = `if(country = 'JP', price * 100, price)::decimal(12, 2) as price, round(ratio, 2) as ratio,
        seen + interval 2 hour as seen, trim(buyer) as buyer, replace(state, 'paid', 'settled') as state`;
      const right = `select * exclude (qty) replace (${edits}), qty as units from ${SALES} where country <> 'US'`;
      let observed;
      const observe: Handling['observe'] = async ({ connection, plan, table, widen }) => {
        const rows = widen(sql`(select * from ${table} where outcome = 'changed')`, 'right', plan.columns);
        const country = sideValueOf(plan.columns[1]!, 'right');
        observed = await connection.values(sql`select distinct ${country} as country from ${rows} order by 1`);
      };
      const found = await diff(`from ${SALES}`, right, { key: ['id'], samples: 0 }, { observe, shortcuts: 'all' });
      expect(found.rows).toMatchObject({ added: 0, removed: 25, changed: 75 });
      expect(found.schema?.renamed).toEqual([{ from: 'qty', to: 'units' }]);
      expect(observed).toEqual([{ country: 'DE' }, { country: 'FR' }, { country: 'JP' }]);
      expect(found.explanations.map(({ message }) => message)).toEqual([
        "price was multiplied by 100 in all 25 rows where country = 'JP'",
        'ratio was rounded to 2 decimal places in 64 rows',
        'seen was shifted by +2 hours in all 75 rows',
        'buyer was trimmed in all 75 rows',
        "state was remapped ('paid' became 'settled') in 25 rows",
        "all 25 removed rows have country = 'US'",
      ]);
    });

    test('finds the segment of one edit among many in a wide table', async () => {
      const wide = (step: number) => `select id, country, id % 3 = 0 as flag,
        ${Array.from({ length: 20 }, (_, at) => `qty * ${at + 1} + ${[`(country = 'FR')::int`, 2, 3][at] ?? 0} * ${step} as n${at}`).join()}
        from ${SALES}`;
      const { explanations } = await diff(wide(0), wide(1), { key: ['id'], samples: 0 });
      expect(explanations.map(({ message }) => message)).toEqual([
        "n0 was shifted by +1 in all 25 rows where country = 'FR'",
        'n1 was shifted by +2 in all 100 rows',
        'n2 was shifted by +3 in all 100 rows',
      ]);
    });

    test('with no key, suggests one and explains an edit and copies', async () => {
      const left = `select id, country, qty from ${SALES}`;
      const [edited, copied] = [
        await diff(left, `select id, country, qty + 7 as qty from ${SALES}`, { samples: 0 }),
        await diff(left, `${left} union all ${left} where id < 5`, { key: ['id'], samples: 0 }),
      ];
      expect(edited.rows).toMatchObject({ added: 100, removed: 100, suggestedKey: ['id'] });
      expect([...edited.explanations, ...copied.explanations].map(({ message }) => message)).toEqual([
        'qty was shifted by +7 in all 100 rows',
        'all 5 added rows are copies of existing rows',
      ]);
    });

    test('profiles a small table', async () => {
      const { own, reference } = await profiles(
        `select i % 2990 as id, 9223372036854775807 - i as big, (i / 7 - 100)::decimal(12, 3) as price, sin(i) * 1e300 as wave,
          ['nan', 'inf', '-0.0', '0', '0.1', null][1 + i % 6]::float as odd, ['é', 'Z', '😀', '\uffff', '', null][1 + i % 6] as word,
          i % 3 = 0 as flag, date '1500-01-01' + (i % 200)::int as day, make_timestamp_ns(i * ${engine === 'postgres' ? 1000007000 : 1000000007}) as moment,
          (i % 4)::varchar::blob as bytes, [i % 5, null] as list, null::int as nothing, 'secret' || i % 9 as hidden
        from range(3001) t(i)`,
        { key: ['id'], mask: ['hidden'] },
      );
      expect(own).toEqual(reference);
      expect(own.repeatedKeys).toBe(11);
    });

    test('profiles segments and takes measures', async () => {
      const measures = {
        revenue: { sql: "sum(price * qty - 0.5) filter (where state <> 'new')" },
        mixed: {
          sql: "avg(ratio) + count_if(state = 'paid') / count(distinct buyer) - max(case when id < 9 then qty else 0 end)",
        },
        none: { sql: 'count_if(id < 0) + min(qty) / 0' },
      };
      const query = `select * replace (nullif(country, 'FR') as country) from ${SALES}`;
      const { own, reference } = await profiles(query, { key: ['id'], by: ['country'], maxSegments: 3, measures });
      expect(own).toEqual(reference);
      expect(own.unmeasured).toBeUndefined();
      expect(own.segments?.items.map(({ values, profile }) => [values['country'], profile.rows])).toEqual([
        ['DE', 25],
        ['JP', 25],
        ['US', 25],
      ]);
    });

    // The rest is of files, and of the snapshots that are kept of them.
    if (engineFor({ engine }).holds) return;

    test("runs a query on a table's files", async () => {
      const table = await tableOf(`select 1.5::decimal(3, 1) as n, timestamp '1970-01-01 00:00:01' as moment`);
      const [n, moment] = table.columns.map(({ type }) => type) as [any, any];
      const rows = await withConnection(local(), { engine }, (connection) => {
        const { dialect } = connection;
        return connection.values(sql`
          select ${dialect.toDouble(sql`c0`, n)} as number, ${dialect.toText(sql`c0`, n)} as text,
            ${dialect.nanos(sql`c1`, moment)} = 1000000000 as is_second, ${dialect.random} < 1 as is_share
          from ${connection.open(table).relation({ files: table.files })}`);
      });
      expect(rows).toEqual([{ number: 1.5, text: '1.5', is_second: true, is_share: true }]);
    });

    const SPOILED = tripsOf(10, 24, 1000);
    const AS_TEXT = `(select * exclude (seen) replace (day::varchar as day) from ${SPOILED})`;
    test.each([
      ['a key', { key: 'id' }, SPOILED],
      ['no key, and dates as text', {}, AS_TEXT],
      ['no kept rows', { snapshot: 'profile' }, SPOILED],
    ])('with %s, profiles a change, cuts out the earlier ones and catches a bad batch', async (_, node, trips) => {
      const tables = [`from ${trips} where day < '2026-01-01'`, `from ${trips}`] as const;
      const own = await secondRun({ ...node, engine }, ...tables);
      expect(own.change?.added).toMatchObject({ rows: 24, sampled: 24 });
      expect(own.change?.earlier?.map(({ added }) => added.rows)).toEqual(Array(9).fill(24));
      expect(own.report.findings).toMatchObject([{ severity: 'fail', node: 'trips', column: 'miles' }]);
      if (engine === 'duckdb') return;
      const reference = await secondRun(node, ...tables);
      expect(own.change).toEqual(reference.change);
      expect(own.report.summary).toBe(reference.report.summary);
    });

    test('profiles the rows that went and changed, and samples large batches', async () => {
      const trips = tripsOf(4, 6000);
      const { report, change } = await secondRun(
        { key: 'id', engine },
        `from ${trips} where day < '2026-01-01'`,
        `select * replace (if(id between 12000 and 12002, 7, miles) as miles) from ${trips} where id >= 6000`,
      );
      const firstDay = Date.parse('2025-12-28');
      expect(change).toMatchObject({
        added: { rows: 6000, sampled: 5000 },
        changed: { rows: 3, columns: [{ name: 'miles', numbers: { min: 7, max: 7 } }] },
        removed: { rows: 6000, columns: [{ name: 'day', times: { min: firstDay, max: firstDay } }, { name: 'seen' }] },
        slid: true,
        earlier: Array(3).fill({ added: { rows: 6000 } }),
      });
      expect(change?.earlier?.reduce((sum, { added }) => sum + added.sampled, 0)).toBe(15_000);
      expect(findingsOf(report)).toEqual([]);
    });

    test('a check names the cause and says what happened', async () => {
      const shop = await newProject('', {
        pipelines: { shop: { nodes: { raw: { key: 'id', engine }, clean: { key: 'id' } } } },
      });
      const nodes = (scale: number) => ({
        raw: orders(200, scale),
        clean: { query: orders(200, scale), dependsOn: ['raw'] },
      });
      await shop.run(nodes(1));
      const report = await shop.run(nodes(100));
      expect(report.sources).toEqual(['raw']);
      expect(report.nodes[0]?.table?.explanations).toMatchObject([
        { message: 'price was multiplied by 100 in all 200 rows' },
      ]);
    });
  });
}
