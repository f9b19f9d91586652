import { buffer } from 'node:stream/consumers';
import { join, literal, name, sql, value, type Engine, type Sql } from '#engine';
import { DriftlineError, messageOf, type DiffOptions } from '#model';
import { MOMENT_BITS, PLACE_BITS } from '../../database/ranges.js';
import type { Hashing, PlaceRange, RangeReader, RangeSums } from '../../database/ranges.js';
import type { Table } from '../../table.js';
import { textOf, type PostgresPin } from './postgres-download.js';
import type { PostgresSession } from './postgres-session.js';
import { withSnapshot } from './postgres-snapshot.js';
import { withFixedSpelling } from './postgres-spelling.js';
import { surveyPostgres, type SurveyedColumn, type SurveyedTable } from './postgres-survey.js';
import { copyOfQuery } from './postgres-table.js';
import { declaredType } from './postgres-types.js';

/** Before its first field, a binary COPY has a header and the count of fields. */
const COPY_HEADER_BYTES = 21;
const RANGE_BYTES = 20;
/** Equal values of these may have different bytes. */
const LOOSE_KINDS = ['float', 'interval'];

/** Undefined for a view or a foreign table, which would be computed or fetched anew for each pass. */
export function withPostgresRanges<T>(
  engine: Engine,
  pin: PostgresPin,
  { timeLimit }: Pick<DiffOptions, 'timeLimit'>,
  work: (reader: RangeReader) => Promise<T>,
): Promise<T | undefined> {
  return withSnapshot(engine, [pin], timeLimit, async (session) => {
    const stored = await session.rows(sql`
      select from pg_class where oid = ${oidOf(pin)} and relkind in ('r', 'p', 'm')`);
    if (stored.length === 0) return undefined;
    // The ranges' sums should not spill to disk.
    await session.rows(sql`select set_config('jit', 'off', true), set_config('work_mem', '64MB', true)
      where pg_size_bytes(current_setting('work_mem')) < pg_size_bytes('64MB')`);
    return work(new PostgresRanges(engine, session, pin, await surveyPostgres(session, pin)));
  });
}

const tableOf = (pin: PostgresPin): Sql => sql`${name(pin.schema)}.${name(pin.table)}`;
const oidOf = (pin: PostgresPin): Sql => sql`${value(tableOf(pin).compile().text)}::regclass`;

class PostgresRanges implements RangeReader {
  readonly table: Table;
  private readonly columns: SurveyedColumn[];

  constructor(
    private readonly engine: Engine,
    private readonly session: PostgresSession,
    private readonly pin: PostgresPin,
    { table, columns }: SurveyedTable,
  ) {
    this.table = table;
    this.columns = columns;
  }

  spelling(index: number, role: 'key' | 'value'): string | undefined {
    const column = this.columns[index];
    if (!column || column.unfit) return undefined;
    const { baseType, modifier, isArray, depth } = column;
    if (isArray) return role === 'key' ? undefined : `postgres ${baseType}(${modifier})[${depth}]`;
    const kind = declaredType(column)?.kind ?? 'decimal';
    if (role === 'key' && LOOSE_KINDS.includes(kind)) return undefined;
    return `postgres ${kind === 'text' || kind === 'integer' ? kind : baseType}`;
  }

  async sums(hashing: Hashing, bits: number, within?: PlaceRange[]): ReturnType<RangeReader['sums']> {
    const table = this.rowsWithin(hashing, within);
    const hashes = sql`${this.placeOf(hashing)} as place, ${this.hashOf(hashing.columns, hashing)} as hash`;
    // `offset 0` keeps a hash from being worked out again for each use, and still lets workers share the scan.
    const bytes = await this.select(table, hashes, (query) =>
      buffer(
        this.session.copy(sql`copy (
          select concat(coalesce(sum(rows), 0), ' ', coalesce(sum(total), 0)),
            coalesce(string_agg(int4send(start) || int8send(weight) || int8send(moment), ''), '')
          from (
            select place & ${literal(-(2 ** bits))} as start, count(*) as rows, sum(hash) as total,
              sum((hash >> 32)::int4) as weight,
              (sum((hash >> 32) * (place & ${literal(2 ** bits - 1)})) % ${literal(1n << BigInt(MOMENT_BITS))})::int8 as moment
            from (${query} offset 0) hashed group by 1) ranges) to stdout (format binary)`),
      ),
    );
    const totals = fieldAt(bytes, COPY_HEADER_BYTES);
    const packed = fieldAt(bytes, COPY_HEADER_BYTES + 4 + totals.length);
    const ranges = new Map<number, RangeSums>();
    for (let at = 0; at < packed.length; at += RANGE_BYTES) {
      const [weight, moment] = [packed.readBigInt64BE(at + 4), packed.readBigInt64BE(at + 12)];
      ranges.set(packed.readInt32BE(at), { weight, moment });
    }
    const [rows, sum = ''] = totals.toString().split(' ');
    return { ranges, all: { rows: Number(rows), sum: BigInt(sum) } };
  }

  async isUnique(key: number[]): Promise<boolean> {
    // An index lets NULL repeat, and does not cover the tables that inherit from its own.
    const indexes = await this.session.rows(sql`
      select from pg_index join pg_class c on c.oid = indrelid
      where indrelid = ${oidOf(this.pin)} and indisunique and indisvalid and indpred is null
        and (relkind = 'p' or not relhassubclass)
        and not exists (select from pg_constraint where conrelid = indrelid and contype = 'n' and not convalidated)
        and indkey::int2[] <@ array(
          select attnum from pg_attribute
          where attrelid = indrelid and attnotnull and attname = any(${value(this.at(key).map((one) => one.name))}))`);
    return indexes.length > 0;
  }

  async repeats(hashing: Hashing, limit: number): Promise<number[]> {
    const found = await this.select(tableOf(this.pin), sql`${this.keyHashOf(hashing)} as hash`, (query) =>
      this.session.rows<{ place: number }>(sql`
        select ${placeIn(sql`hash`)} as place from (${query}) keys
        group by hash having count(*) > 1 limit ${literal(limit)}`),
    );
    return found.map(({ place }) => place);
  }

  fetch(hashing: Hashing, ranges: PlaceRange[]): Promise<Table> {
    const hash = this.numberColumn();
    const query = sql`(select source.*, ${this.hashOf(hashing.columns, hashing)} as ${name(hash.name)}
      from ${this.rowsWithin(hashing, ranges)} source)`;
    return this.own(copyOfQuery(this.engine, this.session, this.pin, query, [...this.columns, hash]));
  }

  tally(indexes: number[]): Promise<Table> {
    const [columns, count] = [this.at(indexes), this.numberColumn()];
    // Not every type or collation tells apart all that its text does.
    const texts = columns.map((column) => sql`(${textOf(column)}) collate "C" as ${name(column.name)}`);
    const query = sql`(select ${join(texts)}, count(*) as ${name(count.name)} from ${tableOf(this.pin)} source
      group by ${join(columns.map((_, at) => literal(at + 1)))})`;
    return this.own(copyOfQuery(this.engine, this.session, this.pin, query, [...columns, count]));
  }

  private select<T>(table: Sql, columns: Sql, run: (query: Sql) => Promise<T>): Promise<T> {
    return this.own(withFixedSpelling(this.session, { table, isView: false }, columns, run));
  }

  /** The other side's session is open too, and would take this one's fault for its own. */
  private own<T>(reading: Promise<T>): Promise<T> {
    return reading.catch((cause: unknown) => {
      if (cause instanceof DriftlineError) throw cause;
      const message = `Cannot read from ${this.pin.url} (${messageOf(cause)}). Try again, or use the engine "duckdb" to copy the rows.`;
      throw new DriftlineError('database_error', message, { cause });
    });
  }

  private at(indexes: number[]): SurveyedColumn[] {
    return indexes.flatMap((index) => this.columns[index] ?? []);
  }

  /** Under a name that the table lacks. */
  private numberColumn(): SurveyedColumn {
    let number = 0;
    while (this.columns.some((column) => column.name === String(number))) number++;
    return { name: String(number), baseType: 'int8', modifier: -1, isArray: false, isSpeltAlike: true, depth: 0 };
  }

  /** `width_bucket` is a binary search, which no planner can turn into a slow join. */
  private rowsWithin(hashing: Hashing, ranges?: PlaceRange[]): Sql {
    if (!ranges) return tableOf(this.pin);
    const bounds = sql`${literal(`{${boundsOf(ranges).join()}}`)}::int4[]`;
    const isWithin = ranges.length > 0 ? sql`width_bucket(${this.placeOf(hashing)}, ${bounds}) & 1 = 1` : sql`false`;
    return sql`(select * from ${tableOf(this.pin)} source where ${isWithin})`;
  }

  private placeOf(hashing: Hashing): Sql {
    return placeIn(this.keyHashOf(hashing));
  }

  private keyHashOf(hashing: Hashing): Sql {
    const [first, ...others] = this.at(hashing.key);
    if (!first || others.length > 0 || first.isArray || declaredType(first)?.kind !== 'integer')
      return this.hashOf(hashing.key, hashing);
    // `hashint8` folds a number to 32 bits first. A seed is mixed in whole.
    return sql`coalesce(hashint4extended(0, ${hashedValue(first)} # ${seedOf(hashing)}), 0)`;
  }

  /** `record_send` gives each value's type, length and bytes, which no setting changes. An array lets them be hashed. */
  private hashOf(indexes: number[], hashing: Hashing): Sql {
    const values = join(this.at(indexes).map(hashedValue));
    return sql`hash_array_extended(array[record_send(row(${values}))], ${seedOf(hashing)})`;
  }
}

const seedOf = ({ seed }: Hashing): Sql => sql`${literal(String(seed))}::int8`;
const placeIn = (hash: Sql): Sql => sql`(${hash} & ${literal(2 ** PLACE_BITS - 1)})::int4`;
const fieldAt = (bytes: Buffer, at: number): Buffer => bytes.subarray(at + 4, at + 4 + bytes.readInt32BE(at));

/** In a built-in type, as a domain's or an enum's id differs between databases. A worker sends text in its database's encoding. */
function hashedValue(column: SurveyedColumn): Sql {
  const own = sql`source.${name(column.name)}`;
  const kind = declaredType(column)?.kind ?? 'decimal';
  if (column.isArray || column.baseType === null || kind === 'text') {
    const isPlain = !column.isArray && (column.baseType === 'text' || column.baseType === 'varchar');
    return sql`convert_to(${isPlain ? own : textOf({ ...column, depth: 0 })}, 'UTF8')`;
  }
  if (kind === 'decimal') return sql`trim_scale(${own})`;
  return sql`${own}::pg_catalog.${name(kind === 'integer' ? 'int8' : column.baseType)}`;
}

/** The starts and ends of the ranges in order, with those that touch made one. */
function boundsOf(ranges: PlaceRange[]): number[] {
  const bounds: number[] = [];
  for (const [start, end] of ranges.toSorted((one, other) => one[0] - other[0])) {
    const last = bounds.at(-1) ?? -1;
    if (start > last) bounds.push(start, end);
    else bounds[bounds.length - 1] = Math.max(last, end);
  }
  return bounds;
}
