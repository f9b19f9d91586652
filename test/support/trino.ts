import { randomUUID } from 'node:crypto';
import { sql, type Engine } from '#engine';
import { readValues } from '#engines';
import { cellOf, formOf, FRACTION_DIGITS, mapLeaves, typeName, type DataType } from '#model';
import type { Table } from '#sources';

/** With a user and no catalog. The server has the catalogs `memory` and `other`. */
export const trinoUrl = process.env['TEST_TRINO_URL'];

/** Runs statements in turn, in the catalog `memory`, and gives the last one's rows. */
export async function onTrino(...statements: string[]): Promise<unknown[][]> {
  const headers = { 'X-Trino-User': 'driftline', 'X-Trino-Catalog': 'memory' };
  let rows: unknown[][] = [];
  for (const statement of statements) {
    rows = [];
    let [next, body]: (string | undefined)[] = [`http://${new URL(trinoUrl!).host}/v1/statement`, statement];
    while (next) {
      const page: any = await (await fetch(next, { headers, ...(body && { method: 'POST', body }) })).json();
      if (page.error) throw new Error(`${page.error.message} in ${statement.slice(0, 500)}`);
      rows.push(...(page.data ?? []));
      [next, body] = [page.nextUri, undefined];
    }
  }
  return rows;
}

const schemas: string[] = [];

afterAll(() => onTrino(...schemas.map((schema) => `drop schema ${schema} cascade`)), 120_000);

/** It is dropped when the test file ends. */
export async function newTrinoSchema(catalog = 'memory'): Promise<string> {
  const schema = `s${randomUUID().slice(0, 8)}`;
  await onTrino(`create schema ${catalog}.${schema}`);
  schemas.push(`${catalog}.${schema}`);
  return schema;
}

/** Writes an open table's rows to Trino, and gives their reference. It throws for what Trino cannot hold. */
export async function copyToTrino(engine: Engine, table: Table, schema: string, catalog = 'memory'): Promise<string> {
  const { columns } = table;
  const odd = columns.find(({ name }) => name === '' || name !== name.toLowerCase());
  if (odd) throw new Error(`Trino cannot hold the name "${odd.name}"`);
  const rows = (await readValues(engine, sql`from ${table.relation()}`)).map((row) =>
    columns.map(({ type }, at) => textsOf(row[`c${at}`], type)),
  );
  // One JSON text is planned far sooner than a list of values.
  const texts = columns.map(({ type }) => trinoTypeOf(mapLeaves(type, () => ({ kind: 'text' }))));
  const outputs = columns.map(
    ({ name, type }, at) =>
      `${type.kind === 'binary' ? `from_hex(c${at})` : `cast(c${at} as ${trinoTypeOf(type)})`} as ${quoted(name)}`,
  );
  const name = `t${randomUUID().slice(0, 8)}`;
  await onTrino(`create table ${catalog}.${schema}.${name} as select ${outputs.join()}
    from unnest(cast(json_parse('${JSON.stringify(rows).replaceAll("'", "''")}') as array(row(${texts.join()}))))
    t(${columns.map((_, at) => `c${at}`).join()})`);
  return `${trinoUrl}/${catalog}#${schema}.${name}`;
}

const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;

function trinoTypeOf(type: DataType): string {
  if (type.kind === 'list') return `array(${trinoTypeOf(type.element)})`;
  if (type.kind === 'map') return `map(${trinoTypeOf(type.key)}, ${trinoTypeOf(type.value)})`;
  if (type.kind === 'struct')
    return `row(${type.fields.map((one) => `${quoted(one.name)} ${trinoTypeOf(one.type)}`).join()})`;
  if (type.kind === 'time' || type.kind === 'timestamp')
    return `${type.kind}(${FRACTION_DIGITS[type.unit]})${'zoned' in type && type.zoned ? ' with time zone' : ''}`;
  const name = typeName(type);
  if (/^U.*INT|HUGEINT|NULL|FLOAT16/.test(name) || (type.kind === 'decimal' && type.precision > 38))
    throw new Error(`Trino cannot hold the type ${name}`);
  return { FLOAT: 'real', BLOB: 'varbinary' }[name] ?? name;
}

function textsOf(value: any, type: DataType): unknown {
  if (value === null) return null;
  switch (type.kind) {
    case 'list':
      return value.map((item: unknown) => textsOf(item, type.element));
    case 'map':
      return Object.fromEntries(value.map((one: any) => [textsOf(one.key, type.key), textsOf(one.value, type.value)]));
    case 'struct':
      return type.fields.map((one, at) => textsOf(value[`f${at}`], one.type));
    case 'binary':
      return value.slice(2);
    case 'date':
    case 'time':
    case 'timestamp':
      return (cellOf(value, formOf(type)) as string).replace('T', ' ').replace('Z', ' UTC');
    default:
      return Object.is(value, -0) ? '-0' : String(value);
  }
}
