import { In } from 'typeorm';
import { Outbox } from '#history';
import { TOPICS } from '#model';
import { runTask, watchPipeline, type Context } from '#pipeline';

/** Does all that a tick of `shop` sets off. `between` comes before and between its looks, which end with its first write. */
export async function tickOf(context: Context, between?: () => Promise<unknown>) {
  let isLooking = true;
  const history: Context['history'] = {
    ...context.history,
    read: async (work) => (isLooking && (await between?.()), context.history.read(work)),
    write: (work) => ((isLooking = false), context.history.write(work)),
  };
  const run = await watchPipeline({ ...context, history }, 'shop', 'default');
  await workOff(context);
  return run;
}

/** Does the queued tasks as a worker would, and those that they queue. */
export async function workOff(context: Context) {
  const queued = () =>
    context.history.write(async (db) => {
      const where = { topic: In([TOPICS.snapshots, TOPICS.diffs]) };
      const records = await db.findBy(Outbox, where);
      await db.delete(Outbox, where);
      return records.map(({ body }) => JSON.parse(body));
    });
  for (let tasks = await queued(); tasks.length > 0; tasks = await queued()) {
    for (const task of tasks) await runTask(context, task);
  }
}
