import escapeStringRegexp from 'escape-string-regexp';
import { dottedNameIn, type WithCatalogs } from '#config';
import { DriftlineError, type TablePin } from '#model';
import { currentNamedRoots, exists, resolveLocation } from '#storage';
import { splitName } from '../database/table-name.js';
import { isTableFile } from '../folder/file-kind.js';
import { splitVersion, type VersionChoice } from '../reference.js';

/** A catalog, one of its schemas or one of its tables. */
export interface CatalogReference {
  /** The catalog's name comes first. */
  parts: string[];
  choice?: VersionChoice;
}

/** The one spelling of a name, which `catalogReference` reads back. */
export function fullName(parts: readonly string[]): string {
  return parts.map((part) => (/^[^."/\\@#*]+$/.test(part) ? part : `"${part.replaceAll('"', '""')}"`)).join('.');
}

/**
 * Undefined for a path. `lake` and `lake.2026.csv` are paths where they exist. Anything else that exists under a table's
 * name is refused, as either guess could compare the wrong rows. Quotes around the catalog always mean the catalog.
 */
export async function catalogReference(
  { catalogs }: WithCatalogs,
  reference: string,
  baseFolder = '.',
): Promise<CatalogReference | undefined> {
  const name = catalogs && dottedNameIn(reference);
  const parts = name ? splitName(name) : [];
  const [catalog = '', ...rest] = parts;
  if (!name || !Object.hasOwn(catalogs, catalog)) return undefined;
  // What lies outside the roots must not show through.
  const isPath = !name.startsWith('"') && (await exists(resolveLocation(baseFolder, name)).catch(() => false));
  if (!isPath) return { parts, choice: name === reference ? undefined : splitVersion(reference)?.choice };
  if (parts.length < 3 || isTableFile(name)) return undefined;
  throw new DriftlineError(
    'invalid_reference',
    `${name} is both a path and a name in the catalog "${catalog}". ` +
      `Write ./${name} for the path, or "${catalog}".${fullName(rest)} for the catalog's table.`,
  );
}

/** Whether a name fits a pattern, in which `*` is any text within a part, and `**` any schemas, or at the end any table. */
export function fitsPattern(pattern: readonly string[], parts: readonly string[]): boolean {
  const sourceOf = (part: string): string =>
    part === '**' ? '(?:[^\0]+\0)*' : `${part.split(/\*+/).map(escapeStringRegexp).join('[^\0]*')}\0`;
  return new RegExp(`^${pattern.map(sourceOf).join('')}$`).test(parts.map((part) => `${part}\0`).join(''));
}

/** Whether the roots in force cover a name. A pattern is covered only by one that is at least as wide. */
export function isNameWithinRoots(name: string | readonly string[]): boolean {
  const parts = typeof name === 'string' ? splitName(name) : name;
  const covers = (root: string[]): boolean => {
    // A `**` must fit with as few parts as it can stand for, and with more than the root spells out.
    const withDepth = (depth: number): string[] =>
      parts.flatMap((part, at) =>
        part === '**' ? Array<string>(depth + Number(at === parts.length - 1)).fill('*') : part,
      );
    return [0, root.length].every((depth) => fitsPattern(root, withDepth(depth)));
  };
  return currentNamedRoots()?.map(splitName).some(covers) ?? true;
}

/** For work on a table that a catalog may have named. Its readers know only the location, which users do not. */
export async function underName<T>(name: string | undefined, work: T | Promise<T>): Promise<T> {
  return Promise.resolve(work).catch((error: unknown) => {
    if (name === undefined || !(error instanceof DriftlineError) || error.message.includes(name)) throw error;
    throw new DriftlineError(error.code, `${name}: ${error.message}`, { cause: error });
  });
}

/** Whether a table in the config is the one that a pin has by its name. */
export function isNameOf({ name }: TablePin, reference: string): boolean {
  return name !== undefined && fullName(splitName(dottedNameIn(reference) ?? '')) === name;
}

/** The last part of a name. */
export const ownNameOf = (name: string): string => splitName(name).at(-1) ?? name;
