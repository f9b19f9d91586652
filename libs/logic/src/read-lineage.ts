import type { ColumnLineage, ColumnRef } from '#model';
import { matchInput } from './match-input.js';
import { dialectOf, type NodeSql } from './node-sql.js';
import { parseStatement, unlessUnreadable, Unreadable, type Statement } from './parser.js';
import { inputTables, readStatement } from './query/read-query.js';
import { listedValue, rowsOf, UNKNOWN_COLUMNS, unlistedValue, type Column, type Relation } from './query/relation.js';
import { derived, eitherOf, type Value } from './query/value.js';
import { referencesIn } from './tables-read.js';
import { folded } from './tree.js';

/** dbt writes an ephemeral model into its readers, as a CTE of this name. */
const EPHEMERAL = /^__dbt__cte__(.+)$/;

/**
 * Which input columns go into each column, and which decide the rows. With `outputColumns`, it lists those that the SQL
 * makes, as they are spelt there. It may have an edge too many; where one could be missing, it is undefined.
 */
export function readLineage(q: NodeSql, outputColumns?: string[]): Promise<ColumnLineage | undefined> {
  return unlessUnreadable(async () => {
    const statement = await parseStatement(q);
    const references = referencesIn(statement.query, dialectOf(q.dialect));
    const ephemeralOf = (cte: string): string[] | undefined => {
      const name = EPHEMERAL.exec(cte)?.slice(1);
      return name && matchInput(name, q.inputs) && name;
    };
    const ephemerals = [...q.sql.matchAll(/__dbt__cte__\w+/g)].map(([cte]) => ephemeralOf(folded(cte)) ?? []);
    // Then something else brings its inputs in.
    if (q.inputs.length > 0 && references.length + ephemerals.length === 0) return undefined;
    const read = new Set(
      [...references.map(({ parts }) => parts), ...ephemerals].map((parts) => matchInput(parts, q.inputs)?.input),
    );
    const table = inputTables(
      q.inputs,
      q.inputs.filter((input) => !read.has(input)),
    );
    const inPlaceOf = (cte: string): Relation | undefined => {
      const name = ephemeralOf(cte);
      const isKnown = name && matchInput(name, q.inputs);
      return isKnown && table(name);
    };
    const relation = readStatement(statement, q, { table, inPlaceOf });
    const columns = outputColumns ? columnsOfTable(relation, outputColumns, statement) : relation.columns;
    if (!outputColumns && (relation.unlisted.length > 0 || columns.some(({ name }) => name === ''))) return undefined;
    return {
      basis: 'sql',
      columns: columns.map(({ name, value }) => ({
        name,
        from: refsOf(value),
        ...(value.isCopy && { isCopy: true }),
        ...(value.isVolatile && { isVolatile: true }),
      })),
      rows: refsOf(rowsOf(relation)),
    };
  });
}

function refsOf({ from }: Value): ColumnRef[] {
  if (from.has(UNKNOWN_COLUMNS)) throw new Unreadable('its SQL reads columns that are not known');
  return [...from].sort((a, b) => a.node.localeCompare(b.node, 'en') || a.column.localeCompare(b.column, 'en'));
}

function columnsOfTable({ columns, unlisted }: Relation, names: string[], statement: Statement): Column[] {
  const isPositional = statement.kind === 'insert' && statement.columns.length === 0;
  const fits = unlisted.length === 0 && columns.length === names.length;
  if (isPositional && !fits) throw new Unreadable('its SQL inserts into columns that are not known');
  const wanted = new Set(names.map(folded));
  const isInPlace = (at: number): boolean => !wanted.has(folded(columns[at]?.name ?? '')) || isRepeat(at);
  const isRepeat = (at: number): boolean => listedValue(columns, columns[at]?.name ?? '') !== columns[at]?.value;
  const spare = columns.filter((_, at) => isInPlace(at)).map(({ value }) => value);
  const isAligned = fits && columns.every(({ name }, at) => folded(name) === folded(names[at] ?? '') || isInPlace(at));
  return names.flatMap((name, at) => {
    const listed = (isPositional || isAligned ? columns[at]?.value : undefined) ?? listedValue(columns, name);
    // The engine made its name up, or something but the query wrote it, as dbt does in a snapshot.
    const value = listed ?? eitherOf([...spare, unlistedValue(unlisted, name)].flatMap((each) => each ?? []));
    return value ? { name, value: listed || spare.length === 0 ? value : derived('spare', [value]) } : [];
  });
}
