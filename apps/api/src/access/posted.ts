import { nodeConfigOf, type Config } from '#config';
import { lineageAround, nodesNamed } from '#history';
import { configuredRun, jobEventOf, jobTreesOf, MAX_JOB_DEPTH, type JobEvent, type LineageEvent } from '#ingest';
import {
  codeOf,
  DEFAULT_ENVIRONMENT,
  DriftlineError,
  may,
  nodeLabel,
  requireRole,
  type Caller,
  type Run,
} from '#model';
import { pipelineOf, takeLineageEvent, takeRun, type Context } from '#pipeline';

type Taken = ReturnType<typeof takeRun>;

/** Takes a run that a caller describes, if it keeps to their pipelines and their tables. */
export async function takePostedRun(context: Context, caller: Caller, run: Run): Taken {
  const roots = rootsFor(caller);
  if (roots === undefined) return takeRun(context, run);
  await requireReadableInputs(context, caller, { ...run, pipeline: await writablePipeline(context, caller, run) });
  return takeRun({ ...context, config: { ...context.config, roots } }, run).catch(explainRoots(caller));
}

/** The config's own word on tables and inputs is trusted. An unknown name is met only with names that the caller sees. */
export async function takeConfiguredRun(
  context: Context,
  caller: Caller,
  { pipeline: name, environment }: Pick<Run, 'pipeline' | 'environment'>,
  maxNodes: number,
): Taken {
  const seen = Object.entries(context.config.pipelines).filter(([one]) => one === name || may(caller, 'read', one));
  const config: Config = { ...context.config, pipelines: Object.fromEntries(seen) };
  return takeRun(context, { ...configuredRun(config, name).run, environment }, { isConfigured: true, maxNodes });
}

export async function takePostedEvent(context: Context, caller: Caller, sent: LineageEvent): Promise<void> {
  const roots = rootsFor(caller);
  const event = roots && jobEventOf(sent);
  if (event) await requireWritableTrees(context, caller, event);
  await takeLineageEvent(context, sent, { now: new Date(), inOrder: true, roots }).catch(explainRoots(caller));
}

/** Where the caller may name tables. Undefined for one who writes every pipeline, and so has the server's roots. */
function rootsFor(caller: Caller): string[] | undefined {
  return may(caller, 'write') ? undefined : caller.grants.flatMap(({ roots = [] }) => roots);
}

/** The refusal repeats no path, as a link or a log may have led to one of another team. */
function explainRoots(caller: Caller): (error: unknown) => never {
  return (error) => {
    const roots = rootsFor(caller);
    if (roots === undefined || codeOf(error) !== 'outside_roots') throw error;
    const message = `The run names a table outside the roots of ${caller.name} (${roots.join(', ') || 'none'}). Add its folder, or its name in a catalog, to their "roots" under "access" in the server's config, or give the node its "table" there.`;
    throw new DriftlineError('outside_roots', message, { cause: error });
  };
}

/** A namespace may change the name. Asking for that claims it, so the plain name is checked first. */
async function writablePipeline(context: Context, caller: Caller, run: Omit<Run, 'nodes'>): Promise<string> {
  requireRole(caller, 'write', run.pipeline);
  const pipeline = await pipelineOf(context, run);
  requireRole(caller, 'write', pipeline);
  return pipeline;
}

/** The answer is the same whether or not another team has such a node. */
async function requireReadableInputs({ config, history }: Context, caller: Caller, run: Run): Promise<void> {
  const { pipeline, environment = DEFAULT_ENVIRONMENT, nodes } = run;
  const own = new Set(nodes.map(({ name }) => name));
  const labels = nodes.flatMap(({ name, dependsOn = [] }) => {
    const trusted = nodeConfigOf(config, pipeline, name).dependsOn ?? [];
    return dependsOn.filter((input) => input.includes('/') && !own.has(input) && !trusted.includes(input));
  });
  // Either part of a label may hold a `/`, so one that reads as the caller's can still be another's.
  const named = await history.read((db) => nodesNamed(db, { pipeline, environment }, labels));
  const foreign = new Set(
    named.flatMap((one) => (may(caller, 'read', one.pipeline) ? [] : nodeLabel(one.pipeline, one.name))),
  );
  const isReadable = (label: string): boolean =>
    !foreign.has(label) && [...label.matchAll(/\//g)].some(({ index }) => may(caller, 'read', label.slice(0, index)));
  const stranger = labels.find((label) => !isReadable(label));
  if (stranger === undefined) return;
  const message = `The run depends on "${stranger}", which is in no pipeline that ${caller.name} may read. List it under the node's "dependsOn" in the server's config.`;
  throw new DriftlineError('forbidden', message);
}

/** An event joins the runs whose ids it names, and can give them another top job. Both must be the caller's. */
async function requireWritableTrees(context: Context, caller: Caller, event: JobEvent): Promise<void> {
  const linked: JobEvent[] = [];
  for (const id of new Set([event.run, event.parent, event.root].flatMap((run) => run?.id ?? []))) {
    const records = await context.history.read((db) => lineageAround(db, id, MAX_JOB_DEPTH));
    for (const record of records) linked.push(record.event);
  }
  if (jobTreesOf(linked).some(({ top }) => !may(caller, 'write', top.job)))
    throw new DriftlineError('forbidden', `The event names a run of a pipeline that ${caller.name} may not write.`);
  for (const { top } of jobTreesOf([...linked, event]))
    await writablePipeline(context, caller, { pipeline: top.job, namespace: top.namespace });
}
