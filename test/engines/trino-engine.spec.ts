import { setTimeout as sleep } from 'node:timers/promises';
import { compareOnChosenEngine, diffTables, openReferences } from '#diff';
import { Engine } from '#engine';
import type { DiffOptions } from '#model';
import { describeIf } from '../support/needs.js';
import { newTrinoSchema, onTrino, trinoUrl } from '../support/trino.js';

const ODD = `(values (1, nan(), array[1, null], map(array['b', 'a'], array[1e0, nan()]), x'00ff', 'hunter2'),
  (2, -0e0, array[1, 2], map(), x'', 'b'), (3, null, null, null, null, null), (4, infinity(), array[], map(), x'01', 'd'))
  t(id, ratio, legs, scores, bytes, secret)`;
const NEW = `9223372036854775807 - id as big, timestamp '9999-12-31 23:59:59.999999999 +02:00' as seen`;
/** A thousand million rows, and no storage. */
const ENDLESS = `select a * 1000000 + b * 1000 + c as id
  from unnest(sequence(1, 1000)) x(a), unnest(sequence(1, 1000)) y(b), unnest(sequence(1, 1000)) z(c)`;

describeIf(trinoUrl, 'Trino', 'the engine trino', () => {
  const schemas = { memory: '', other: '' };
  let count = 0;
  async function written(kind: 'table' | 'view', query: string, catalog: keyof typeof schemas = 'memory') {
    const name = `${schemas[catalog]}.t${count++}`;
    await onTrino(`create ${kind} ${catalog}.${name} as ${query}`);
    return `${trinoUrl}/${catalog}#${name}`;
  }

  let left: string;
  let right: string;
  beforeAll(async () => {
    Object.assign(schemas, { memory: await newTrinoSchema(), other: await newTrinoSchema('other') });
    left = await written('table', `select *, ${NEW} from ${ODD}`);
    right = await written(
      'table',
      `select id, if(id = 2, 0e0, ratio) as ratio, legs || 7 as legs, scores, bytes || x'02' as bytes, upper(secret) as secret,
        9223372036854775806 - id as big, timestamp '9999-12-31 21:59:59.999999998 UTC' as seen from ${ODD}`,
      'other',
    );
  });

  test.each<[string, DiffOptions]>([
    ['a key of floats, and a mask', { key: ['ratio'], mask: ['secret'] }],
    ['a key of lists, where NaN is the greatest', { key: ['legs'], where: 'ratio > 0 or ratio is null' }],
    ['times to the nanosecond', { key: ['id'], where: `seen > '9999-12-31 21:59:59.999999998+00' or id in (1, 2)` }],
  ])("gives DuckDB's answer across catalogs, by default and with no copy: %s", async (_, options) => {
    const [own, copied] = [
      await diffTables(left, right, options),
      await diffTables(left, right, { ...options, engine: 'duckdb' }),
    ];
    expect(own).toMatchObject({ status: 'different', left: { bytes: 0 } });
    for (const part of ['rows', 'samples', 'explanations', 'warnings', 'schema'] as const)
      expect(own[part]).toEqual(copied[part]);
    expect(JSON.stringify(own).includes('hunter2')).toBe(!options.mask);
  });

  test('copies for a condition that it cannot evaluate, unless it was named', async () => {
    const options = { key: ['id'], where: 'id % 2 = 0' };
    expect((await diffTables(left, right, options)).rows).toMatchObject({ changed: 2 });
    expect((await diffTables(left, right, { ...options, engine: 'trino' })).error?.code).toBe('unsupported_on_trino');
  });

  test('gives no count for rows that changed between two queries', async () => {
    const view = (rows: string) => `select * from (values ${rows}) t(id, qty)`;
    const [before, after] = [
      await written('view', view('(1, 1), (2, 2)')),
      await written('view', view('(1, 1), (2, 3)')),
    ];
    const diff = (options: DiffOptions, rows: string) =>
      Engine.with({}, async (engine) => {
        const [one, other] = await openReferences(engine, [before, after]);
        const observe = async () => {
          await onTrino(`create or replace view ${after.split('#')[1]} as ${view(rows)}`);
        };
        return compareOnChosenEngine(engine, 't', one!.table, other!.table, { key: ['id'], ...options }, { observe });
      });
    await expect(diff({ engine: 'trino' }, '(1, 3), (2, 1)')).rejects.toThrow('changed between two queries');
    expect((await diff({}, '(1, 1), (2, 2)')).status).toBe('identical');
  });

  test('cancels its query at the time limit, and on an abort', async () => {
    const endless = await written('view', ENDLESS);
    const states = async () =>
      (
        await onTrino(`select state, error_code from system.runtime.queries
          where source = 'driftline' and query like '%count(*)%${schemas.memory}%${endless.split('.').at(-1)}%'`)
      ).map(String);

    const stop = new AbortController();
    const aborted = diffTables(endless, endless, { signal: stop.signal }).catch((error) => error);
    while (!(await states()).includes('RUNNING,')) await sleep(100);
    stop.abort();
    expect(await aborted).toBe(stop.signal.reason);
    while ((await states()).includes('RUNNING,')) await sleep(100);
    expect(await states()).toContain('FAILED,USER_CANCELED');

    expect((await diffTables(endless, endless, { timeLimit: 1 })).error?.code).toBe('time_limit');
  });
});
