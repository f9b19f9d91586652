import { sep } from 'node:path';
import { dottedNameIn, variableIn, type WithCatalogs } from '#config';
import { CatalogName, DriftlineError, listed } from '#model';
import { splitName } from './database/table-name.js';
import { isTableFile } from './folder/file-kind.js';

export function tableNotFound(uri: string, advice: string = adviceOn(uri)): DriftlineError {
  return new DriftlineError('table_not_found', `There is no table at ${uri}. ${advice}`);
}

/** For a missing path that has the form of a name with at least this many `parts`. */
export function catalogAdvice({ catalogs = {} }: WithCatalogs, reference: string, parts: number): string | undefined {
  const name = dottedNameIn(reference) ?? '';
  const [first = '', ...rest] = splitName(name);
  if (rest.length + 1 < parts || isTableFile(name) || !CatalogName.safeParse(first).success) return undefined;
  const known = Object.keys(catalogs);
  return `Check the path. If "${first}" is a catalog, add it under "catalogs" in the config${known.length > 0 ? `, which has ${listed(known)}` : ''}.`;
}

export function hasNoVersions(uri: string): DriftlineError {
  const message = `${uri} is not a Delta or Iceberg table, so it has no versions. Name it without one.`;
  return new DriftlineError('invalid_reference', message);
}

export const unfilledVariable = (name: string): string =>
  `Set the environment variable ${name}. It is filled in only where the config names the table.`;

function adviceOn(uri: string): string {
  const variable = variableIn(uri);
  if (variable !== undefined) return unfilledVariable(variable);
  if (/\p{Cc}/u.test(uri))
    return 'It holds a control character, as \\t and \\n become in double quotes. Write the path with /.';
  if (sep === '/' && uri.includes('\\')) return 'A backslash parts folders only on Windows. Write the path with /.';
  if (/[\\/]~[\\/]/.test(uri)) return 'Only a shell knows ~ as the home folder. Write the path out.';
  if (uri.includes('*')) return 'A path is never a glob. Name the folder that holds the files.';
  return 'Check the path, and that the table has been written.';
}
