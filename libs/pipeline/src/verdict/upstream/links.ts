import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { earlierNode, nodesAt, nodesNamed } from '#history';
import type { Db, LatestNode, NodeRecord, TablePlace, UnsavedNode } from '#history';
import { describesLogic, groupBy, nodeLabel, type RunNode, type TablePin } from '#model';
import type { ComparedRun } from '../compared.js';

/** An input of a run that another pipeline writes. */
export interface Link {
  /** The run's node that reads it. */
  reader: UnsavedNode;
  writer: LatestNode;
  /** The reader's table is the writer's. Otherwise the reader names the writer in its `dependsOn`. */
  isSameTable: boolean;
  /** Their descriptions do not say which of the two writes the table. `seesFirst` decides. */
  isPeer: boolean;
}

export interface Links {
  links: Link[];
  /** By node: where its table is, and what it does with it. */
  places: Map<string, Omit<TablePlace, 'stale'>>;
  /** By node: the names in its `dependsOn` that look like another pipeline's node, and are none. */
  unknown: Map<string, string[]>;
}

/** What a run reads of other pipelines in its environment. It costs an indexed query for each way of naming a table. */
export async function linksOf(db: Db, { run, baseline, nodes }: ComparedRun): Promise<Links> {
  const own = nodes.map(({ record }) => ({ record, place: placeOf(record, baseline.nodes.get(record.name)) }));
  const names = new Set(own.map(({ record }) => record.name));
  const labelsOf = ({ dependsOn = [] }: RunNode): string[] =>
    [...new Set(dependsOn)].filter((name) => name.includes('/') && !names.has(name));
  const isRoot = ({ record }: (typeof own)[number]): boolean => !record.node.dependsOn?.length;
  const roots = own.filter(isRoot).map(({ place }) => place);
  const labels = own.flatMap(({ record }) => labelsOf(record.node));
  const named = groupBy(await nodesNamed(db, run, labels), (node) => nodeLabel(node.pipeline, node.name));
  const sharing = await nodesAt(db, run, roots);

  const found: Links = { links: [], places: new Map(), unknown: new Map() };
  for (const one of own) {
    const { record: reader, place } = one;
    const declared = labelsOf(reader.node)
      .flatMap((label) => named.get(label)?.[0] ?? [])
      .map((writer) => ({ reader, writer, isSameTable: isSamePlace(place, writer), isPeer: false }));
    const others = isRoot(one) ? sharing.filter((other) => isSamePlace(place, other)) : [];
    // A table that Driftline cannot read is listed for the nodes that read it.
    const isBlind = place.location === null && place.role === 'watches';
    const shared = writersAmong(others, place.role).map((writer) => {
      return { reader, writer, isSameTable: true, isPeer: writer.role === place.role && !isBlind };
    });
    found.links.push(...declared, ...shared);
    found.places.set(reader.name, declared.some((link) => link.isSameTable) ? { ...place, role: 'reads' } : place);
    const unknown = labelsOf(reader.node).filter((label) => !named.has(label));
    if (unknown.length > 0) found.unknown.set(reader.name, unknown);
  }
  return found;
}

function writersAmong(others: LatestNode[], role: TablePlace['role']): LatestNode[] {
  const writers = others.filter((other) => other.role === 'writes');
  return writers.length > 0 || role === 'writes' ? writers : others.filter((other) => other.role === 'watches');
}

/** Two projects may each have a `dev.main.orders`, so a name counts only where a location is unknown. */
function isSamePlace(a: Omit<TablePlace, 'stale'>, b: TablePlace): boolean {
  if (a.location !== null && b.location !== null) return a.location === b.location;
  return a.relation !== null && a.relation === b.relation;
}

/** A node that failed or could not be read has no pin, and its table is where it last was. */
function placeOf({ node, pin, environment }: UnsavedNode, before?: UnsavedNode): Omit<TablePlace, 'stale'> {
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
  if (dependsOn?.length || describesLogic(node) || rowsWritten !== undefined)
    return 'writes';
  if (relation === undefined) return version === undefined ? 'watches' : 'writes';
  // That is how dbt names its sources.
  if (name.startsWith('source.')) return 'reads';
  // In OpenLineage an input has a version too, and only an output has its job's inputs and duration.
  return dependsOn && node.durationMs !== undefined ? 'writes' : 'watches';
}

/**
 * Whether the other pipeline already knew the table's last sound state when the reader first saw it. A writer sees each
 * state before its readers do, and of two that only watch, at most one is the first.
 */
export async function seesFirst(db: Db, { reader, writer }: Link, before: NodeRecord | undefined): Promise<boolean> {
  // A state of some other table says nothing of who writes this one.
  if (!before || placeOf(before).location !== placeOf(reader, before).location) return false;
  const startedAt = before.outcome?.changedAt ?? before.startedAt;
  const theirs = await builtBy(db, writer, startedAt);
  if (!theirs || !isSameState(theirs, before)) return false;
  return theirs.startedAt < startedAt || theirs.runPk < before.runPk;
}

/** The node in the last run that built it and had started by then. */
export function builtBy(db: Db, node: LatestNode, startedAt: string): Promise<NodeRecord | null> {
  return earlierNode(db, { ...node, startedAt }, ['good', 'doubtful', 'failing']);
}

export function isSameState(a: UnsavedNode, b: UnsavedNode): boolean {
  const marksOf = ({ pin, snapshot }: UnsavedNode): unknown[] => [
    snapshot?.side.rows,
    pin?.version ?? pin?.files?.map(({ stamp }) => stamp),
  ];
  return isDeepStrictEqual(marksOf(a), marksOf(b));
}
