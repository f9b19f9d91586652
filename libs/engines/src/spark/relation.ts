import { join, only, sql, type Sql } from '#engine';
import { DriftlineError, formatNumber, partsOf, typeName } from '#model';
import type { OpenTable } from '#query';
import { columnAt, holdsVariantBytes, sourceOf, type Column, type StoredTable, type Table } from '#sources';
import type { SparkSession, ViewSource } from './client/session.js';
import { filesRelation, type Wanted } from './files-relation.js';
import { sparkPath } from './paths.js';
import { notOnSpark } from './refusal.js';
import { once, sparkRows, viewOf } from './statements.js';
import { sparkType, unreadableIn } from './types.js';

/**
 * A table as Spark reads it: column n is `cn`, a struct's field n is `fn`, and each has the `sparkType` of its type.
 * Its first query checks that Spark sees as many rows as the footers hold, since it passes over some files in silence.
 */
export function openOnSpark(session: SparkSession, table: Table): OpenTable {
  const { pin } = table;
  const stored = table.asStored?.();
  const { rowsIn, noun } = sourceOf(pin);
  if (!stored || rowsIn !== 'columnar') throw notOnSpark(`read ${noun} tables, and ${pin.uri} is one`);
  let checked: Sql | undefined;
  const relation: OpenTable['relation'] = ({ columns = [...table.columns.keys()], position = false, files } = {}) => {
    const wanted = [...table.columns.entries()].filter(([index]) => columns.includes(index));
    const rows = relationOf(session, table, stored, { columns: wanted, position, files });
    if (files) return rows;
    checked ??= once(async () => {
      const bare = relationOf(session, table, stored, { columns: [], position });
      const { seen } = only(await sparkRows<{ seen: string }>(session, sql`select count(*) as seen from ${bare}`));
      if (Number(seen) !== table.rows) throw otherRows(table, Number(seen));
    });
    return sql`${checked}${rows}`;
  };
  return { ...table, relation };
}

function relationOf(session: SparkSession, table: Table, stored: StoredTable, wanted: Wanted): Sql {
  const { pin } = table;
  const reader: (Omit<ViewSource, 'paths'> & { location?: string }) | undefined =
    table.reader ?? sourceOf(pin).reader?.(pin);
  const { columns, position, files } = wanted;
  for (const [, column] of columns) requireReadable(table, column);
  // Delta's reader needs the log, does not number rows, takes partitions for UTC, and leaves out what is of the type void.
  const obstacle = files
    ? 'to some of its files'
    : pin.files
      ? 'from a snapshot'
      : position
        ? 'in the mode "position"'
        : table.columns.some(({ writerZone }) => (writerZone ?? 'UTC') !== 'UTC')
          ? 'beside partitions in another zone than UTC'
          : table.columns.some(holdsVoid) && 'beside a column of the type void';
  if (!reader || obstacle) {
    const where = obstacle || 'without its catalog, after it was moved, or under an earlier schema';
    if (stored.hasDeletions) throw notOnSpark(`apply the deletion vectors or delete files of ${pin.uri} ${where}`);
    if (stored.hasComputedValues) throw notOnSpark(`fill in the defaults or binary partitions of ${pin.uri}`);
    return filesRelation(session, table, stored, wanted);
  }

  const { location = pin.uri, ...source } = reader;
  const view = viewOf(session, { ...source, paths: [sparkPath(location)] });
  // Spark casts a struct's fields by their places, so no name of the user's is needed.
  const outputs = columns.map(([at, { type }]) => sql`${columnAt(at)}::${sparkType(type)} as ${columnAt(at)}`);
  const aliases = join(table.columns.map((_, index) => columnAt(index)));
  return sql`(select ${join([...outputs, sql`true as present`])} from ${view} stored(${aliases}))`;
}

function requireReadable({ pin }: Table, { name: column, type }: Column): void {
  const unreadable =
    holdsVariantBytes(type) && sourceOf(pin).types === 'declared' ? { kind: 'variant' as const } : unreadableIn(type);
  if (!unreadable) return;
  throw notOnSpark(`read the ${typeName(unreadable)} in the column "${column}" of ${pin.uri}`, 'Exclude the column');
}

function holdsVoid({ type }: Column): boolean {
  return type.kind === 'null' || partsOf(type).some(holdsVoid);
}

function otherRows({ pin, rows }: Table, seen: number): DriftlineError {
  return new DriftlineError(
    'spark_cannot_read',
    `Spark finds ${formatNumber(seen)} rows in ${pin.uri}, which has ${formatNumber(rows)}. Check that Spark reads the same files at that address, that none changed meanwhile, and that no file's name begins with "_" or ".".`,
  );
}
