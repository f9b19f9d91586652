import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { diffTables } from '#diff';
import { Engine } from '#engine';
import { databasesAt, pinTable } from '#sources';
import { tempFolder } from '../support/folders.js';
import { describeIf } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';
import { newTrinoSchema, onTrino, trinoUrl } from '../support/trino.js';

/** Each value as Trino writes it, and as DuckDB does. */
const VALUES = {
  big: ['9223372036854775807', '9223372036854775807'],
  price: [
    `decimal '-1234567890123456789012345678.0123456789'`,
    `'-1234567890123456789012345678.0123456789'::decimal(38, 10)`,
  ],
  floats: ['array[nan(), -infinity(), 1e23, 4.9e-324, null]', `['nan'::double, '-inf', 1e23, 4.9e-324, null]`],
  single: [`real '0.1'`, '0.1::float'],
  padded: [`cast('é' as char(3))`, `'é  '`],
  bytes: [`x'00ff'`, `from_hex('00ff')`],
  day: [`date '1500-03-01'`, `date '1500-03-01'`],
  clock: [`time '00:00:00.000012'`, `time '00:00:00.000012'`],
  millis: [`timestamp '9999-12-31 23:59:59.999'`, `timestamp_ms '9999-12-31 23:59:59.999'`],
  nanos: [`timestamp '1969-12-31 23:59:59.999999999'`, `timestamp_ns '1969-12-31 23:59:59.999999999'`],
  zoned: [`timestamp '2026-07-01 02:00:00.000001 Europe/Berlin'`, `timestamptz '2026-07-01 00:00:00.000001+00'`],
  picos: [`timestamp '2026-01-01 00:00:00.000000000001'`, `'2026-01-01 00:00:00.000000000001'`],
  token: [`uuid 'f0000000-0000-0000-0000-000000000001'`, `uuid 'f0000000-0000-0000-0000-000000000001'`],
  doc: [`json '{"b": 1, "a": null}'`, `'{"a":null,"b":1}'`],
  nested: [
    `cast(row(map(array[9007199254740993], array[array[x'01', null]]), null) as row("A b" map(bigint, array(varbinary)), c row(d int)))`,
    `{'A b': map {9007199254740993: [from_hex('01'), null]}, c: null::struct(d int)}`,
  ],
};

describeIf(trinoUrl, 'Trino', 'a table in Trino', () => {
  let schema: string;
  const secure = (user: string, query = '') =>
    `trino://${user}@127.0.0.1:${process.env['TEST_TRINO_TLS_PORT']}/memory?sslrootcert=${process.env['TEST_TRINO_CERT']}${query}#${schema}.one`;
  const pinOf = (reference: string, stamped = false) =>
    Engine.with({}, (engine) => pinTable(engine, reference, { stamped }));

  beforeAll(async () => {
    schema = await newTrinoSchema();
    await onTrino(`create table ${schema}.one as select 1 as id`);
  });

  test('is copied with every value exact', async () => {
    const select = (at: number) =>
      `select ${Object.entries(VALUES)
        .map(([name, both]) => `${both[at]} as ${name}`)
        .join()} union all select ${Object.keys(VALUES)
        .map(() => 'null')
        .join()}`;
    await onTrino(`create table ${schema}.every as ${select(0)}`);
    const file = await writeParquet(join(tempFolder(), 't.parquet'), select(1));
    const diff = await diffTables(file, `${trinoUrl}/memory#${schema}.every`, { rtol: 0, atol: 0 });
    expect(diff.samples?.added).toEqual(diff.samples?.removed);
    expect(diff).toMatchObject({ name: 'every', status: 'identical', rows: { unchanged: 2 }, warnings: [] });
  });

  test('keeps nanoseconds past the year 2262', async () => {
    await onTrino(`create view ${schema}.far as select timestamp '9999-12-31 23:59:59.999999999' as id`);
    const file = await writeParquet(join(tempFolder(), 't.parquet'), `select now()::timestamp_ns as id limit 0`);
    const { samples } = await diffTables(file, `${trinoUrl}/memory#${schema}.far`);
    expect(samples?.added).toEqual([{ id: '9999-12-31T23:59:59.999999999' }]);
  });

  test('has another stamp when two rows swap values', async () => {
    const stamps = [];
    for (const rows of ['(1, 10), (2, 20)', '(1, 20), (2, 10)']) {
      await onTrino(`create or replace view ${schema}.swap as select * from (values ${rows}) t(a, b)`);
      stamps.push(await pinOf(`${trinoUrl}/memory#${schema}.swap`, true));
    }
    expect(stamps[0]).not.toEqual(stamps[1]);
  });

  test('is listed with its catalog', async () => {
    const url = `${trinoUrl}/memory`;
    const tables = await Engine.with({}, async (engine) => (await databasesAt(url))?.tables(engine, url));
    expect(tables).toContainEqual({ name: `${schema}.one`, reference: `${url}#${schema}.one` });
  });

  test('is read over TLS with a password or a JWT, and no report shows them', async () => {
    const body = [{ alg: 'HS256' }, { sub: 'driftline' }].map((part) => btoa(JSON.stringify(part)).replace(/=/g, ''));
    const key = Buffer.from(readFileSync(process.env['TEST_TRINO_JWT_KEY']!, 'utf8'), 'base64');
    const signature = createHmac('sha256', key).update(body.join('.')).digest('base64url');
    const withToken = secure('driftline', `&accessToken=${[...body, signature].join('.')}`);
    for (const reference of [secure('driftline:test-password'), withToken]) {
      const diff = await diffTables(reference, reference, { key: ['id'] });
      expect(diff).toMatchObject({ status: 'identical', right: { uri: secure('driftline') } });
      expect(JSON.stringify(diff)).not.toMatch(new RegExp(`test-password|${signature}`));
    }
  });

  test('takes a user and a password with accents', async () => {
    expect(await pinOf(secure('zo%C3%AB:cl%C3%A9'))).toMatchObject({ table: 'one' });
  });

  test.each([
    ['a wrong password', () => secure('driftline:hunter2'), 'HTTP 401'],
    ['a wrong token', () => secure('driftline', '&accessToken=hunter2'), 'HTTP 401'],
    ['an unknown authority', () => secure('driftline:hunter2').replace(/\?[^#]*/, ''), 'self-signed certificate'],
    ['a password for a server without TLS', () => `${trinoUrl?.replace('@', ':hunter2@')}/memory#a.b`, 'takes TLS'],
    ['an unknown parameter', () => secure('driftline', '&password=hunter2'), 'the parameter "password"'],
    ['no catalog', () => `${trinoUrl}#a.b`, 'with one catalog'],
    ['an unknown catalog', () => `${trinoUrl}/nowhere#a.b`, "'nowhere'"],
    ['a misspelt table', () => `${trinoUrl}/memory#${schema}.onne`, '.one?'],
  ])('says what is wrong with %s', async (_, reference, text) => {
    const { message } = await pinOf(reference()).catch((error) => error);
    expect(message).toContain(text);
    expect(message).not.toContain('hunter2');
  });
});
