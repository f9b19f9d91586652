import { createHash } from 'node:crypto';
import { locate, type Config } from '#config';
import { insertLineageUses, lineageEventsOf, wasUsedBetween, type Db, type LineageRecord } from '#history';
import { jobTreesOf, type Job, type JobTree } from '#ingest';

/** Notes the tables of the job that this event ends. Any of its events may have named them. */
export async function recordUses(db: Db, config: Config, { runId, event, receivedAt }: LineageRecord): Promise<void> {
  const events = (await lineageEventsOf(db, runId)).map((record) => record.event);
  const uses = jobTreesOf(events).flatMap(({ jobs }) => jobs.flatMap((job) => usesOf(config, job)));
  await insertLineageUses(
    db,
    uses.map(({ use }) => ({ use, time: event.time, receivedAt })),
  );
}

/**
 * The datasets that a later run of the pipeline had used by the time that this one arrived. Their files are that
 * run's, and are checked with it. A run that arrives as it happens has none.
 */
export async function overtakenDatasets(db: Db, config: Config, tree: JobTree, arrival: Date): Promise<Set<string>> {
  const endTime = tree.jobs.reduce((last, { lastTime }) => (lastTime > last ? lastTime : last), '');
  const uses = new Map(
    tree.jobs.flatMap((job) => usesOf(config, job)).map(({ use, name }) => [`${use}${name}`, { use, name }]),
  );
  const overtaken = new Set<string>();
  for (const { use, name } of uses.values())
    if (await wasUsedBetween(db, use, endTime, arrival.toISOString())) overtaken.add(name);
  return overtaken;
}

function usesOf(config: Config, { run, parent, root, inputs, outputs }: Job): { use: string; name: string }[] {
  const { job, namespace } = root ?? parent ?? run;
  return [...inputs, ...outputs].map(({ name }) => {
    const parts = JSON.stringify([namespace, job, locate(config, name, job)?.table ?? name]);
    return { use: createHash('sha256').update(parts).digest('hex'), name };
  });
}
