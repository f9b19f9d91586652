import { claimPipelineName } from '#history';
import { DEFAULT_ENVIRONMENT, type Run, type RunNode } from '#model';
import type { Context } from '../context.js';
import { nodesBefore } from './plan-run.js';

/** Fills in what only the history knows of a run that came from OpenLineage. Any other run stays as it is. */
export async function settleRun(context: Context, { namespace, ...run }: Run): Promise<Run> {
  if (namespace === undefined) return run;
  const named = { ...run, pipeline: await pipelineOf(context, { ...run, namespace }) };
  const earlier = await context.history.read((db) => nodesBefore(db, named));
  const tables = new Map(earlier.map(({ relation, table }) => [relation, table]));
  // A path with no table may be of another machine. One that had a table has lost it, which the check must report.
  const isLost = ({ status, table, relation }: RunNode): boolean =>
    status === 'success' && table === undefined && relation?.startsWith('file:') === true;
  return {
    ...named,
    nodes: run.nodes.map((node) => (isLost(node) ? { ...node, table: tables.get(node.relation) } : node)),
  };
}

/** The first namespace to use a name in an environment keeps it, and any other gets `name@namespace`. */
export async function pipelineOf({ history }: Context, run: Omit<Run, 'nodes'>): Promise<string> {
  const { pipeline, environment = DEFAULT_ENVIRONMENT, namespace } = run;
  if (namespace === undefined) return pipeline;
  const holder = await history.write((db) => claimPipelineName(db, { pipeline, environment, namespace }));
  return holder === namespace ? pipeline : `${pipeline}@${namespace}`;
}
