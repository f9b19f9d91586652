import type { Engine } from '#engine';
import type { PinnedNode, UnsavedNode } from '#history';
import type { Problem, Proof, Question, TableDiff } from '#model';
import { compareAcross, compareWithChange } from '../change/measure-change.js';
import type { Context } from '../context.js';
import type { Questions } from '../verdict/compared.js';
import { failedDiff, trivialDiff } from './compare-snapshots.js';
import { measureChecks } from './measure-checks.js';
import { snapshotNode } from './snapshot-node.js';

/**
 * A node on its way through a run. Its stage says what it waits for: its snapshot, its run's turn to be given a
 * baseline, its comparison, its replays, or nothing. Every driver moves nodes with the functions of this file and no others.
 */
export type NodeWork = Pinned | Read | Paired | Asked | Compared;

/** The stages at which a node waits for work of its own. */
export type Waiting = Pinned | Paired | Asked;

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

/** A compared node that the verdict has a question about. */
export interface Asked extends Omit<Compared, 'stage'> {
  stage: 'prove';
  question: Question;
  /** Every node of its run, with what that was compared with. */
  run: ReadonlyMap<string, { after: UnsavedNode; before: UnsavedNode | null }>;
}

/** Where a node stands once its table is pinned. */
export function begin(record: UnsavedNode): Pinned | Read {
  return record.pin && !record.snapshot ? { stage: 'snapshot', record } : { stage: 'turn', record };
}

/** Does the work that a node waits for. Throws where its table cannot be read or compared: see `giveUp`. */
export async function advance(engine: Engine, context: Context, work: Pinned): Promise<Read>;
export async function advance(engine: Engine, context: Context, work: Paired | Asked): Promise<Compared>;
export async function advance(engine: Engine, context: Context, work: Waiting): Promise<Read | Compared>;
export async function advance(engine: Engine, context: Context, work: Waiting): Promise<Read | Compared> {
  if (work.stage === 'snapshot')
    return { stage: 'turn', record: { ...work.record, snapshot: await snapshotNode(engine, context, work.record) } };
  if (work.stage === 'prove') {
    const { proveNode } = await import('../prove/prove-node.js');
    return withProof(work, await proveNode(engine, context, { ...work, name: work.record.name }));
  }
  const { before, peers } = work;
  const record = await measureChecks(engine, context, work.record, peers);
  if (!record.snapshot || record.error) return { stage: 'done', record, before, table: trivialDiff(before, record) };
  const { table, change } = await (work.spans ? compareAcross : compareWithChange)(engine, context, before, record);
  return { stage: 'done', record: { ...record, change }, before, table };
}

/** Moves a node on without its work, which ended in `error`. One table's error never stops its run. */
export function giveUp(work: Pinned, error: Problem): Read;
export function giveUp(work: Paired | Asked, error: Problem): Compared;
export function giveUp(work: Waiting, error: Problem): Read | Compared;
export function giveUp(work: Waiting, error: Problem): Read | Compared {
  if (work.stage === 'snapshot') return { stage: 'turn', record: { ...work.record, error } };
  if (work.stage === 'prove')
    return withProof(work, work.question.edit ? { edit: { basis: 'none', reason: 'its replay did not finish' } } : {});
  const { record, before } = work;
  return { stage: 'done', record, before, table: failedDiff(before, record, error) };
}

function withProof({ record, before, table }: Asked, proof: Proof): Compared {
  return { stage: 'done', record: { ...record, proof }, before, table };
}

/** Puts a verdict's questions to their nodes. */
export function ask(nodes: readonly Compared[], { questions }: Questions): (Asked | Compared)[] {
  const run = new Map(nodes.map(({ record, before }) => [record.name, { after: record, before }]));
  return nodes.map((node) => {
    const question = questions.get(node.record.name);
    return question ? { ...node, stage: 'prove', question, run } : node;
  });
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
