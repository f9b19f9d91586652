import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { isDeepStrictEqual } from 'node:util';
import { exactPath, join, literal, name, sql, type Engine, type Sql } from '#engine';
import { DriftlineError, type TablePin } from '#model';
import { columnAt } from '../../types/engine-type.js';
import { isPostgresView, lockedTables, postgresColumns, type PostgresColumn } from './postgres-catalog.js';
import { withPostgres, type PostgresSession } from './postgres-session.js';
import { withFixedSpelling } from './postgres-spelling.js';

/** `url` has no password. `stamp` changes whenever the rows do, and is taken only where it is asked for. */
export type PostgresPin = TablePin & { url: string; schema: string; table: string; stamp?: string };

export interface DownloadedColumn extends PostgresColumn {
  /** How deep in lists its texts lie. 0 also for arrays that no list type can hold, which are one text each. */
  depth: number;
}

const DEFAULT_LINE_BYTES = 2 ** 24;
const MAX_COPIES = 4;

/** Streams the table to `path` as lines of JSON. `source` reads them: each value in PostgreSQL's own text. */
export function downloadRows(
  engine: Engine,
  pin: PostgresPin,
  path: string,
): Promise<{ columns: DownloadedColumn[]; source: Sql }> {
  return withPostgres(engine, pin.url, async (session) => {
    const table = sql`${name(pin.schema)}.${name(pin.table)}`;
    // This waits for the locks of the table, its partitions and what a view reads. COPY takes its snapshot before them.
    await session.rows(sql`select * from ${table} limit 0`);
    const [declared, isView] = [await postgresColumns(session, pin), await isPostgresView(session, pin)];
    if (declared.length === 0) {
      throw new DriftlineError('unsupported_table', `${pin.uri} has no columns. Check the step that wrote it.`);
    }
    let source = sql``;
    const premises = async (): Promise<{ columns: DownloadedColumn[]; locked: unknown }> => ({
      columns: await withDepths(session, table, declared),
      locked: await lockedTables(session),
    });
    let after = await premises();
    let before: typeof after | undefined;
    // A copy is made again if it came to lock more tables, as through a function, or if its arrays changed shape.
    for (let copies = 0; !isDeepStrictEqual(before, after); copies++) {
      if (copies === MAX_COPIES) {
        throw new DriftlineError('snapshot_superseded', `${pin.uri} kept changing shape while it was read. Try again.`);
      }
      source = await downloadTexts(engine, session, { table, isView }, after.columns, path);
      [before, after] = [after, await premises()];
    }
    return { columns: after.columns, source };
  });
}

/** The same for any relation of a session whose columns are known. */
export async function downloadTexts(
  engine: Engine,
  session: PostgresSession,
  relation: { table: Sql; isView: boolean },
  columns: DownloadedColumn[],
  path: string,
): Promise<Sql> {
  const meter = new LineMeter();
  const texts = columns.map((column, index) => sql`${textOf(column)} as ${columnAt(index)}`);
  await withFixedSpelling(session, relation, join(texts), (query) => {
    // JSON holds no raw control character, so CSV with two of them as its marks leaves it as it is.
    const lines = session.copy(sql`copy (select pg_catalog.row_to_json(texts) from (${query}) texts)
      to stdout (format csv, quote e'\\x01', delimiter e'\\x02')`);
    return pipeline(lines, (chunks) => meter.measure(chunks), createWriteStream(path), { signal: engine.signal });
  });
  const types = columns.map(({ depth }, index) => sql`${columnAt(index)}: ${literal(`varchar${'[]'.repeat(depth)}`)}`);
  return sql`read_json(${exactPath(path)}, format = 'newline_delimited', hive_partitioning = false,
    columns = {${join(types)}}, maximum_object_size = ${literal(Math.max(DEFAULT_LINE_BYTES, meter.longest + 1))}) source`;
}

/** A type's own output, which a cast to text is not. `is null` would also hold for a row of NULLs. */
export function textOf(column: DownloadedColumn): Sql {
  const value = sql`source.${name(column.name)}`;
  const text = sql`case when pg_catalog.num_nulls(${value}) = 0 then pg_catalog.format('%s', ${value}) end`;
  return column.depth > 0 ? sql`(${text})::text[]` : text;
}

/** An array's type does not fix its dimensions or where its subscripts start, so the values must tell. */
async function withDepths(
  session: PostgresSession,
  table: Sql,
  columns: PostgresColumn[],
): Promise<DownloadedColumn[]> {
  const arrays = columns.filter(({ isArray }) => isArray);
  const depths = arrays.map((column, index) => sql`${depthOf(sql`source.${name(column.name)}`)} as ${columnAt(index)}`);
  const [found = {}] =
    arrays.length > 0
      ? await session.rows<Record<string, number>>(sql`select ${join(depths)} from ${table} source`)
      : [];
  return columns.map((column) => ({ ...column, depth: found[`c${arrays.indexOf(column)}`] ?? 0 }));
}

/** The aggregate that gives a `DownloadedColumn`'s depth. */
export function depthOf(array: Sql): Sql {
  const dimensions = sql`pg_catalog.array_ndims(${array})`;
  return sql`case
    when min(${dimensions}) < max(${dimensions}) or bool_or(strpos(replace(pg_catalog.array_dims(${array}), '[1:', ''), '[') > 0) then 0
    else coalesce(max(${dimensions}), 1) end`;
}

class LineMeter {
  longest = 0;

  async *measure(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    let lineStart = 0;
    for await (const chunk of chunks) {
      for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, end + 1)) {
        this.longest = Math.max(this.longest, end - lineStart);
        lineStart = end;
      }
      lineStart -= chunk.length;
      yield chunk;
    }
  }
}
