import type { Engine } from '#engine';
import type { PinnedNode, UnsavedNode } from '#history';
import type { Problem, TableDiff } from '#model';
import { compareAcross, compareWithChange } from '../change/measure-change.js';
import type { Context } from '../context.js';
import { failedDiff, trivialDiff } from './compare-snapshots.js';
import { measureChecks } from './measure-checks.js';
import { snapshotNode } from './snapshot-node.js';

/**
 * A node on its way through a run. Its stage says what it waits for: its snapshot, its run's turn to be given a
 * baseline, its comparison, or nothing. Every driver moves nodes with the functions of this file and no others.
 */
export type NodeWork = Pinned | Read | Paired | Compared;

export interface Pinned {
  stage: 'snapshot';
  record: PinnedNode;
}

/** With its snapshot, or the error that it has none, or no table at all. */
export interface Read {
  stage: 'turn';
  record: UnsavedNode;
}

export interface Paired {
  stage: 'compare';
  record: UnsavedNode;
  before: UnsavedNode | null;
  /** The nodes of its run, for the checks between them. */
  peers: readonly UnsavedNode[];
  /** Its change is to be the one since `before`, whatever runs lie between. */
  spans?: boolean;
}

export interface Compared {
  stage: 'done';
  record: UnsavedNode;
  before: UnsavedNode | null;
  table: TableDiff | null;
}

/** Where a node stands once its table is pinned. */
export function begin(record: UnsavedNode): Pinned | Read {
  return record.pin && !record.snapshot ? { stage: 'snapshot', record } : { stage: 'turn', record };
}

/** Does the work that a node waits for. Throws where its table cannot be read or compared: see `giveUp`. */
export async function advance(engine: Engine, context: Context, work: Pinned): Promise<Read>;
export async function advance(engine: Engine, context: Context, work: Paired): Promise<Compared>;
export async function advance(engine: Engine, context: Context, work: Pinned | Paired): Promise<Read | Compared>;
export async function advance(engine: Engine, context: Context, work: Pinned | Paired): Promise<Read | Compared> {
  if (work.stage === 'snapshot')
    return { stage: 'turn', record: { ...work.record, snapshot: await snapshotNode(engine, context, work.record) } };
  const { before, peers } = work;
  const record = await measureChecks(engine, context, work.record, peers);
  if (!record.snapshot || record.error) return { stage: 'done', record, before, table: trivialDiff(before, record) };
  const { table, change } = await (work.spans ? compareAcross : compareWithChange)(engine, context, before, record);
  return { stage: 'done', record: { ...record, change }, before, table };
}

/** Moves a node on without its work, which ended in `error`. One table's error never stops its run. */
export function giveUp(work: Pinned, error: Problem): Read;
export function giveUp(work: Paired, error: Problem): Compared;
export function giveUp(work: Pinned | Paired, error: Problem): Read | Compared;
export function giveUp(work: Pinned | Paired, error: Problem): Read | Compared {
  if (work.stage === 'snapshot') return { stage: 'turn', record: { ...work.record, error } };
  const { record, before } = work;
  return { stage: 'done', record, before, table: failedDiff(before, record, error) };
}

/** Gives each node what it is compared with. One that has no snapshot is done at once. */
export function pair(
  records: readonly UnsavedNode[],
  baseline: ReadonlyMap<string, UnsavedNode>,
  peers: readonly UnsavedNode[] = records,
): (Paired | Compared)[] {
  return records.map((record) => {
    const before = baseline.get(record.name) ?? null;
    return record.snapshot && !record.error
      ? { stage: 'compare', record, before, peers }
      : { stage: 'done', record, before, table: trivialDiff(before, record) };
  });
}
