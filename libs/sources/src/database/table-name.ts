import { closest } from 'fastest-levenshtein';
import { DriftlineError } from '#model';
import type { ListedTable } from '../source.js';

/** A table or view, as its database spells it. */
export interface TableName {
  schema: string;
  table: string;
}

const PART = /"((?:[^"]|"")*)"|[^."]+/g;

/** The parts of `sales.orders` or `"my.schema"."a ""b"""`. Text that is no such name is one part. */
export function splitName(text: string): string[] {
  const parts = [...text.matchAll(PART)];
  if (parts.map(([whole]) => whole).join('.') !== text) return [text];
  return parts.map(([whole, quoted]) => quoted?.replaceAll('""', '"') ?? whole);
}

/** The inverse of `splitName`. */
export function joinName(parts: readonly string[]): string {
  return parts.map((part) => (/^[^."]+$/.test(part) ? part : `"${part.replaceAll('"', '""')}"`)).join('.');
}

export function listedTables(
  database: string,
  tables: (TableName & { key: string[] | null })[],
  defaultSchema: string,
): ListedTable[] {
  return tables.map(({ schema, table, key }) => ({
    name: joinName(schema === defaultSchema ? [table] : [schema, table]),
    reference: `${database}#${joinName([schema, table])}`,
    ...(key && { key }),
  }));
}

/** The table that `parts` spell exactly or, failing that, the only one that they spell in another case. */
export function findTable<T extends TableName>(
  tables: readonly T[],
  parts: readonly string[],
  defaultSchema: string,
  database: string,
): T {
  const wanted = joinName(parts.length === 1 ? [defaultSchema, ...parts] : parts);
  const fullName = ({ schema, table }: T): string => joinName([schema, table]);
  const alike = tables.filter((table) => fullName(table).toLowerCase() === wanted.toLowerCase());
  const found = alike.length === 1 ? alike[0] : alike.find((table) => fullName(table) === wanted);
  if (found) return found;

  if (tables.some(({ schema }) => joinName([schema]) === joinName(parts))) {
    const message = `${joinName(parts)} is a schema of ${database}, not a table. Name one of its tables, or compare all with --dataset.`;
    throw new DriftlineError('table_not_found', message);
  }
  const namesakes = tables.filter(({ table }) => table === parts.at(-1));
  const candidates = (namesakes.length > 0 ? namesakes : tables).map(fullName);
  const advice = candidates.length > 0 ? `Did you mean ${closest(wanted, candidates)}?` : 'It has no tables at all.';
  throw new DriftlineError('table_not_found', `${database} has no table or view ${wanted}. ${advice}`);
}

export function tableNotNamed(database: string, defaultSchema: string): DriftlineError {
  const advice = `Name one of its tables, as in ${database}#${defaultSchema}.orders, or compare all with --dataset.`;
  return new DriftlineError('invalid_reference', `${database} is a database, not a table. ${advice}`);
}
