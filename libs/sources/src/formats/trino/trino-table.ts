import { join, literal, name, only, sql, type Engine, type Sql } from '#engine';
import type { Field, TablePin } from '#model';
import { withoutCredentials } from '../../database/credentials.js';
import { requireNoVersion } from '../../database/database-source.js';
import { tableInPlace } from '../../database/in-place.js';
import { splitUrl, useCredentials } from '../../database/server-url.js';
import { findTable, joinName, splitName, tableNotNamed, type TableName } from '../../database/table-name.js';
import type { PinOptions } from '../../source.js';
import type { Table } from '../../table.js';
import { addressOf, isTrinoUrl, requireAllowed, type TrinoAddress } from './trino-address.js';
import { trinoResult } from './trino-client.js';
import { held, spelled } from './trino-types.js';

export const TRINO_SCHEMA = 'default';

/** `url` has no credentials. `stamp` changes whenever the rows do, and is taken only where it is asked for. */
export type TrinoPin = TablePin & TableName & { url: string; stamp?: string };

/** A table as queries name it. Each column has its `held` value over `from`, and the same `spelled`. */
export interface TrinoTable {
  address: TrinoAddress;
  from: Sql;
  columns: (Field & { value: Sql; texts: Sql })[];
}

/** Finds the table. Its rows are those at the time the pin is opened. */
export async function pinTrino(engine: Engine, reference: string, options: PinOptions): Promise<TrinoPin | undefined> {
  if (!isTrinoUrl(reference)) return undefined;
  requireNoVersion(options);
  const { url: fullUrl, tableName } = splitUrl(reference);
  const url = withoutCredentials(fullUrl);
  requireAllowed(fullUrl);
  if (!tableName) throw tableNotNamed(url, TRINO_SCHEMA);
  useCredentials(engine, reference);
  const parts = splitName(tableName);
  const inSchema = await trinoTables(engine, url, parts.at(-2) ?? TRINO_SCHEMA);
  const known = inSchema.length > 0 ? inSchema : await trinoTables(engine, url);
  const { schema, table } = findTable(known, parts, TRINO_SCHEMA, url);
  const pin: TrinoPin = { format: 'trino', uri: `${url}#${joinName([schema, table])}`, url, schema, table };
  if (!options.stamped) return pin;
  const { address, from, columns } = await trinoTable(engine, pin);
  const { rows } = await trinoResult(
    address,
    stampOf(
      from,
      columns.map(({ texts }) => texts),
    ),
    engine.signal,
  );
  return { ...pin, stamp: only(only(rows)) as string };
}

/** The tables and views of a catalog. Listing one `schema` is far quicker in a large warehouse. */
export async function trinoTables(engine: Engine, url: string, schema?: string): Promise<TableName[]> {
  const address = addressOf(engine, url);
  const wanted = schema === undefined ? sql`<> 'information_schema'` : sql`= ${literal(schema.toLowerCase())}`;
  const query = sql`select table_schema, table_name from ${name(address.catalog)}.information_schema.tables
    where table_schema ${wanted} order by 1, 2`;
  const { rows } = await trinoResult(address, query, engine.signal);
  return (rows as [string, string][]).map(([own, table]) => ({ schema: own, table }));
}

export async function trinoTable(engine: Engine, pin: TrinoPin, signal = engine.signal): Promise<TrinoTable> {
  const address = addressOf(engine, pin.url);
  const from = sql`${name(address.catalog)}.${name(pin.schema)}.${name(pin.table)} source`;
  const found = await trinoResult(address, sql`select * from ${from} limit 0`, signal);
  const columns = found.columns.map(({ name: column, typeSignature: signature }) => {
    const stored = sql`source.${name(column)}`;
    return { name: column, ...held(stored, signature), texts: held(stored, signature, spelled).value };
  });
  return { address, from, columns };
}

export async function describeTrino(engine: Engine, pin: TrinoPin, counted: boolean): Promise<Table> {
  const { address, from, columns } = await trinoTable(engine, pin);
  const count = counted ? await trinoResult(address, sql`select count(*) from ${from}`, engine.signal) : undefined;
  return tableInPlace(pin, columns, Number(count?.rows[0]?.[0] ?? 0));
}

/** A query of one text: the count of the rows, a colon, and a checksum of these `held` values in any order of rows. */
export function stampOf(from: Sql, values: Sql[]): Sql {
  // The hash of a ROW is linear in its fields, so a sum of them would miss values that move between rows.
  const line = sql`json_format(cast(row(${join([sql`0`, ...values])}) as json))`;
  return sql`select cast(count(*) as varchar) || ':' || coalesce(to_hex(checksum(${line})), '') from ${from}`;
}
