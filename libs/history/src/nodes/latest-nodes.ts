import { In, Not, type FindOptionsWhere } from 'typeorm';
import type { NodeDiff } from '#model';
import { boolean, double, entity, nullable, primary, text } from '../database/columns.js';
import { batches, insertRows, type Db } from '../database/database.js';
import type { RunRecord, Scope } from '../records.js';
import { scopeOf } from '../runs/runs.js';

/** What other pipelines need to know of a node's table. */
export interface TablePlace {
  /** Hashes of where it is and of its name in a catalog, each with the environment. */
  location: string | null;
  relation: string | null;
  /** A node `watches` if its description says neither that it writes the table nor that it only reads it. */
  role: 'writes' | 'watches' | 'reads';
  /** A failure kept it from being rebuilt, and it has not been since. */
  stale: boolean;
}

const NOWHERE: TablePlace = { location: null, relation: null, role: 'watches', stale: false };

/** A node of a pipeline's latest run, with the counts of the last run that built it. Null is unknown. */
export interface LatestNode extends Scope, TablePlace {
  name: string;
  startedAt: string;
  rows: number | null;
  added: number | null;
  removed: number | null;
  changed: number | null;
}

export const LatestNodes = entity<LatestNode>('latest_nodes', {
  pipeline: primary(text),
  environment: primary(text),
  name: primary(text),
  startedAt: text,
  rows: nullable(double),
  added: nullable(double),
  removed: nullable(double),
  changed: nullable(double),
  location: nullable(text),
  relation: nullable(text),
  role: text,
  stale: boolean,
});

/** Replaces the pipeline's nodes, so their number never exceeds that of one run. */
export async function saveLatestNodes(
  db: Db,
  run: RunRecord,
  nodes: readonly NodeDiff[],
  places?: ReadonlyMap<string, TablePlace>,
): Promise<void> {
  const earlier = new Map((await db.findBy(LatestNodes, scopeOf(run))).map((node) => [node.name, node]));
  const latest = nodes
    .filter(({ change }) => change !== 'removed')
    .map(({ name, status, table }): LatestNode => {
      const { added = null, removed = null, changed = null } = table?.rows ?? {};
      const [was, place] = [earlier.get(name), places?.get(name)];
      const seen = {
        ...(place ?? was ?? NOWHERE),
        ...scopeOf(run),
        name,
        startedAt: run.startedAt,
        rows: table?.right?.rows ?? null,
        added,
        removed,
        changed,
      };
      if (status.after === 'success' || !was) return seen;
      // A node that did not run is described only in part.
      const role = seen.role === 'writes' ? seen.role : was.role;
      return { ...was, location: seen.location, relation: seen.relation, role, stale: seen.stale || was.stale };
    });
  await db.delete(LatestNodes, scopeOf(run));
  await insertRows(db, LatestNodes, latest);
}

export function latestNodes(db: Db): Promise<LatestNode[]> {
  return db.find(LatestNodes);
}

/** The other pipelines' nodes that have one of these locations or relations, and may write the table. */
export async function nodesAt(
  db: Db,
  scope: Scope,
  places: readonly Omit<TablePlace, 'stale'>[],
): Promise<LatestNode[]> {
  const found = new Map<string, LatestNode>();
  for (const batch of batches(places)) {
    const where = (['location', 'relation'] as const).flatMap((kind): FindOptionsWhere<LatestNode>[] => {
      const keys = batch.flatMap((place) => place[kind] ?? []);
      return keys.length > 0 ? [{ [kind]: In(keys), pipeline: Not(scope.pipeline), role: Not('reads') }] : [];
    });
    const nodes =
      where.length > 0 ? await db.find(LatestNodes, { where, order: { pipeline: 'ASC', name: 'ASC' } }) : [];
    for (const node of nodes) found.set(JSON.stringify([node.pipeline, node.name]), node);
  }
  return [...found.values()];
}

/** At least the other pipelines' nodes that these names of the form `PIPELINE/NODE` mean. Either part may hold a `/`. */
export async function nodesNamed(db: Db, scope: Scope, labels: readonly string[]): Promise<LatestNode[]> {
  const readings = [...new Set(labels)]
    .flatMap((label) => [...label.matchAll(/\//g)].map(({ index }) => [label.slice(0, index), label.slice(index + 1)]))
    .filter(([pipeline]) => pipeline !== scope.pipeline);
  const found = [];
  for (const batch of batches(readings)) {
    const [pipeline, name] = [0, 1].map((part) => In(batch.map((reading) => reading[part])));
    found.push(...(await db.findBy(LatestNodes, { pipeline, environment: scope.environment, name })));
  }
  return found;
}
