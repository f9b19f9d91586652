import { In, LessThan } from 'typeorm';
import { entity, primary, text } from '../database/columns.js';
import { batches, insertRows, updateRows, type Db } from '../database/database.js';

export const Ticks = entity<{ schedule: string; tick: string }>('ticks', { schedule: primary(text), tick: text });

/** True for exactly one of the processes that ask for the same tick. */
export async function claimTick(db: Db, schedule: string, tick: Date): Promise<boolean> {
  await insertRows(db, Ticks, [{ schedule, tick: '' }], { ignoreRepeats: true });
  const time = tick.toISOString();
  return (await updateRows(db, Ticks, { schedule, tick: LessThan(time) }, { tick: time })) === 1;
}

/** The time at which `name` was first marked, by any process, since it was last cleared. */
export async function markedSince(db: Db, name: string, now: Date): Promise<Date> {
  await insertRows(db, Ticks, [{ schedule: name, tick: now.toISOString() }], { ignoreRepeats: true });
  return new Date((await db.findOneByOrFail(Ticks, { schedule: name })).tick);
}

export async function clearMarks(db: Db, names: readonly string[]): Promise<void> {
  for (const batch of batches(names)) await db.delete(Ticks, { schedule: In(batch) });
}
