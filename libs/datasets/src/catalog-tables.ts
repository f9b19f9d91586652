import { namesCatalog } from '#config';
import { DriftlineError, problemOf } from '#model';
import { catalogReference, fitsPattern, fullName, listTables, splitName, type CatalogContext } from '#sources';
import { resolveLocation } from '#storage';
import type { Dataset } from './dataset.js';
import type { Match, MatchOptions } from './match-tables.js';

/** The tables of a whole catalog or, `withSchemas`, of a schema and those in it. Undefined if `root` is neither. */
export async function catalogDataset(
  context: CatalogContext,
  root: string,
  withSchemas: boolean,
): Promise<Dataset | undefined> {
  const { parts, choice } = (await catalogReference(context, root)) ?? {};
  if (!parts || (parts.length > 1 && !withSchemas)) return undefined;
  const { tables, errors } = await listTables(context, [...parts, '**']);
  // A table that is missing from a listing would be reported as dropped.
  if (errors[0]) throw errors[0];
  const version = choice ? root.slice(root.lastIndexOf('@')) : '';
  const named = tables.map(
    (one) => [fullName(one.slice(parts.length)), { reference: fullName(one) + version }] as const,
  );
  return { root: { uri: root, provenance: null }, tables: new Map(named) };
}

/** The tables of a pattern such as `lake.sales.*`. One of `excluding` is a pattern of full names, or of tables' own. */
export async function matchInCatalog(
  pattern: string,
  excluding: readonly string[],
  options: MatchOptions,
): Promise<Omit<Match, 'pattern'>> {
  const parts = splitName(pattern);
  const { tables, errors } = await listTables(options, parts);
  const exclusions = excluding.map((one) => (namesCatalog(options, one) ? splitName(one) : ['**', one]));
  const kept = tables.filter((table) => !exclusions.some((one) => fitsPattern(one, table)));
  if (kept.length === 0) {
    const advice = `Write it as ${parts[0]}.schema.* or ${parts[0]}.**, and check any that begin with !.`;
    throw errors[0] ?? new DriftlineError('no_matching_table', `No table matches ${pattern}. ${advice}`);
  }
  const wild = parts.findIndex((part) => part.includes('*'));
  return {
    tables: kept.map((table) => {
      const reference = fullName(table);
      return { name: fullName(table.slice(wild)), reference, location: resolveLocation(options.folder, reference) };
    }),
    problem: errors[0] && problemOf(errors[0]),
  };
}
