import { pipelineConfigOf, type Config } from '#config';
import { nodesOf, runBefore, type Db, type NodeRecord, type RunRecord, type UnsavedNode } from '#history';
import { byCurrentName } from '../names/current-names.js';
import { loadBaseline, type Baseline } from '../steps/baseline.js';
import { asLastSeen, isPatternNode, isResting, lastLooks } from './resting.js';

/** Whether a run's tables are checked apart, so that no one run is the baseline of them all. */
export const areApart = (nodes: readonly UnsavedNode[]): boolean => nodes.some(({ node }) => node.watch);

/** What each node is compared with. Tables that are checked apart each have their own latest sound state. */
export async function baselinesOf(
  db: Db,
  config: Config,
  run: RunRecord | null,
  nodes: readonly UnsavedNode[],
): Promise<Baseline> {
  if (!areApart(nodes)) return loadBaseline(db, run, nodes);
  const awake = nodes.filter((node) => !isResting(node));
  const chosen = (await loadBaseline(db, null, awake)).nodes;
  if (run && run.id === pipelineConfigOf(config, run.pipeline)?.baseline) {
    for (const [name, pinned] of byCurrentName(await asLastSeen(db, await nodesOf(db, run)), awake))
      if (chosen.has(name) && pinned.standing !== 'none') chosen.set(name, pinned);
  }
  const gone = (await departed(db, nodes)).map((record) => [record.name, record] as const);
  return { run, nodes: new Map([...gone, ...(await lastLooks(db, nodes)), ...chosen]) };
}

/** The nodes of the run before that this one lacks. So each loss is told once, whatever fault stands elsewhere. */
export async function departed(db: Db, nodes: readonly UnsavedNode[]): Promise<NodeRecord[]> {
  const preceding = nodes[0] && (await runBefore(db, nodes[0]));
  if (!preceding) return [];
  const present = new Set(nodes.map(({ name }) => name));
  const earlier = [...byCurrentName(await nodesOf(db, preceding), nodes).values()];
  return asLastSeen(
    db,
    earlier.filter(({ name, node }) => !present.has(name) && !isPatternNode(node)),
  );
}
