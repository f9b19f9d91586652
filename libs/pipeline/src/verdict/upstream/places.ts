import { createHash } from 'node:crypto';
import type { TablePlace, UnsavedNode } from '#history';
import { describesLogic, type RunNode, type TablePin } from '#model';

/** Two projects may each have a `dev.main.orders`, so a name counts only where a location is unknown. */
export function isSamePlace(a: Omit<TablePlace, 'stale'>, b: TablePlace): boolean {
  if (a.location !== null && b.location !== null) return a.location === b.location;
  return a.relation !== null && a.relation === b.relation;
}

/** A node that failed or could not be read has no pin, and its table is where it last was. */
export function placeOf({ node, pin, environment }: UnsavedNode, before?: UnsavedNode): Omit<TablePlace, 'stale'> {
  const pinned = pin ?? before?.pin;
  const keyOf = (text: string): string =>
    createHash('sha256').update(`${environment}\0${text}`).digest('hex').slice(0, 32);
  return {
    location: pinned ? keyOf(locationOf(pinned)) : null,
    relation: node.relation === undefined ? null : keyOf(catalogNameOf(node.relation)),
    role: roleOf(node),
  };
}

/** A database's table is the same one whoever connects, and however. */
function locationOf({ uri, schema }: TablePin): string {
  if (schema === undefined || !uri.includes('://') || !URL.canParse(uri)) return uri.replace(/\/+$/, '');
  const { host, pathname, hash } = new URL(uri);
  return host.toLowerCase() + pathname + hash;
}

/** Catalogs quote and fold names in their own ways. A path keeps its case. */
function catalogNameOf(relation: string): string {
  return relation.includes('/') ? relation.replace(/\/+$/, '') : relation.replaceAll(/["`[\]]/g, '').toLowerCase();
}

function roleOf(node: RunNode): TablePlace['role'] {
  const { name, relation, dependsOn, rowsWritten, version } = node;
  if (dependsOn?.length || describesLogic(node) || rowsWritten !== undefined) return 'writes';
  if (relation === undefined) return version === undefined ? 'watches' : 'writes';
  // That is how dbt names its sources.
  if (name.startsWith('source.')) return 'reads';
  // In OpenLineage an input has a version too, and only an output has its job's inputs and duration.
  return dependsOn && node.durationMs !== undefined ? 'writes' : 'watches';
}
