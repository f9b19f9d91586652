import type { Task } from '#model';
import type { Db } from '../database/database.js';
import { enqueue } from './outbox.js';
import { select } from '../database/select.js';

/**
 * Queues every unfinished task again, and gives their number. Kafka's messages are in no backup of the history, so a
 * restored one waits for tasks that no worker will get. A task that was not lost comes twice, and counts once.
 */
export async function requeueTasks(db: Db): Promise<number> {
  const tasks = await select<Task>(
    db,
    `select stage as kind, uuid as id from runs join nodes on "runPk" = runs.pk
     where runs.status = 'pending' and stage in ('snapshot', 'compare', 'prove')
     union all
     select 'comparison', id from comparisons where status = 'pending'`,
  );
  await enqueue(db, tasks);
  return tasks.length;
}
