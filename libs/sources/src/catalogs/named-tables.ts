import type { WithCatalogs } from '#config';
import type { Engine } from '#engine';
import { DriftlineError, namesThisMachine, type CatalogConfig, type TablePin } from '#model';
import { grantAccess, isRemote, resolveLocation } from '#storage';
import { joinName, splitName } from '../database/table-name.js';
import type { Catalog, CatalogEntry } from './catalog.js';
import { CATALOGS } from './catalogs.js';
import { fullName, isNameWithinRoots, underName } from './names.js';

/** An engine will do. */
export type CatalogContext = WithCatalogs & Partial<Pick<Engine, 'signal' | 'onClose'>>;

/**
 * What the catalog says now of a pin that was made by a name. Undefined for any other, and for one that is read from
 * copies. A format calls this before it reads a pin's table, as it also opens the table's files to this process.
 */
export async function entryOf(engine: Engine, { name, uri, files }: TablePin): Promise<CatalogEntry | undefined> {
  const isCopy = files?.every(({ location }) => !`${location}/`.startsWith(`${uri}/`));
  return name === undefined || isCopy ? undefined : loadEntry(engine, splitName(name));
}

/** Asks the catalog for a table, and lets the running work read its files until its engine closes. */
export async function loadEntry(context: CatalogContext, parts: string[]): Promise<CatalogEntry> {
  const [schema, table] = [parts.slice(1, -1), parts.at(-1) ?? ''];
  if (schema.length === 0) {
    const advice = `Name a table as ${parts[0]}.schema.table, or compare all of a schema with --dataset.`;
    throw new DriftlineError('invalid_reference', `${fullName(parts)} is no table of a catalog. ${advice}`);
  }
  requireNameWithinRoots(parts);
  const { catalog, isLocal } = await catalogOf(context, parts);
  const entry = await catalog.loadTable(schema, table, context.signal);
  return underName(fullName(parts), granted(context, entry, isLocal));
}

async function granted(context: CatalogContext, entry: CatalogEntry, isLocal: boolean): Promise<CatalogEntry> {
  const location = resolveLocation('/', entry.location);
  const vended = (entry.credentials ?? []).filter(({ folder }) => isRemote(folder));
  // A grant without credentials would let a read that is under way fall back on the environment's.
  const hasOwn = vended.some(({ folder }) => resolveLocation('/', folder) === location);
  // A catalog elsewhere has no say over this machine's disk, where only the roots count.
  const bare = !hasOwn && (isRemote(location) || isLocal) ? [{ folder: location, provide: undefined }] : [];
  for (const { folder, provide } of [...bare, ...vended]) {
    const withdraw = await grantAccess(folder, provide);
    context.onClose?.(async () => withdraw());
  }
  return { ...entry, location };
}

/** The catalog is not asked, so the answer is the same whether or not it has such a table. */
export function requireNameWithinRoots(parts: string[]): void {
  if (isNameWithinRoots(parts)) return;
  const advice = `Add it, or a pattern such as ${parts[0]}.**, to "roots" in the server's config.`;
  throw new DriftlineError('outside_roots', `${joinName(parts)} is outside the server's roots. ${advice}`);
}

interface Connected {
  catalog: Catalog;
  isLocal: boolean;
}

/** By the settings, which a reload replaces, so that a token lasts as long as the config. */
const connections = new WeakMap<CatalogConfig, Connected>();

/** The catalog of a name whose parts are safe to put in a URL. */
export async function catalogOf({ catalogs = {} }: WithCatalogs, parts: string[]): Promise<Connected> {
  const [name = ''] = parts;
  const config = Object.hasOwn(catalogs, name) ? catalogs[name] : undefined;
  if (!config) {
    const message = `${fullName(parts)} is read through the catalog "${name}", which the config lacks. Add it under "catalogs".`;
    throw new DriftlineError('table_not_found', message);
  }
  // A server or its proxy may decode a slash before it resolves `..`.
  if (parts.some((part) => /(^|[/\\])\.\.?([/\\;]|$)|[\p{Cc}\p{Cs}]/u.test(part))) {
    const message = `${JSON.stringify(fullName(parts))} has a part that no schema or table can be called. Check the name.`;
    throw new DriftlineError('invalid_reference', message);
  }
  const [kind, { CatalogClient }] = await Promise.all([CATALOGS[config.type](), import('./client.js')]);
  let connected = connections.get(config);
  if (!connected) {
    const client = new CatalogClient(name, config, kind.oauth);
    connected = { catalog: kind.connect(client), isLocal: namesThisMachine(new URL(client.url)) };
    connections.set(config, connected);
  }
  return connected;
}
