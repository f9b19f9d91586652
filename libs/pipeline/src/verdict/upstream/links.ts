import { isDeepStrictEqual } from 'node:util';
import { earlierNode, nodesAt, nodesNamed } from '#history';
import type { Db, LatestNode, NodeRecord, TablePlace, UnsavedNode } from '#history';
import { groupBy, nodeLabel, type RunNode } from '#model';
import type { ComparedRun } from '../compared.js';
import { isSamePlace, placeOf } from './places.js';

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
