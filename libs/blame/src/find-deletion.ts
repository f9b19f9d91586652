import type { BlamePoint } from '#model';
import type { TableState } from '#sources';
import { filterTable } from '#engines';
import type { Comparison } from './comparisons.js';
import { mayHold } from './may-hold.js';
import { asTrailEnd, type StateReader } from './state-reader.js';
import type { Timeline } from './timeline.js';

const MAX_FILES = 20;
const MAX_STEPS = 1000;

/** For a filter on the key alone that matches nothing: what removed the last row that did. Null where that is far back. */
export async function findDeletion(
  reader: StateReader,
  timeline: Timeline,
  where: string,
  comparisons: Comparison[],
): Promise<BlamePoint | null> {
  const keyOf = ({ columns }: TableState): string =>
    JSON.stringify(
      comparisons.map(({ column }) => {
        const found = columns.find(({ name }) => name === column);
        return [found?.id, found?.type.kind];
      }),
    );
  let [files, steps] = [0, 0];
  for await (const step of timeline.steps()) {
    const { transition } = step;
    if (transition.kind !== 'changed' || ++steps > MAX_STEPS) break;
    const { before, removed, dataChange } = transition;
    if (keyOf(before) !== keyOf(timeline.state)) break;
    const suspects = dataChange ? removed.filter((file) => mayHold(file, before.columns, comparisons)) : [];
    if (suspects.length === 0) continue;
    if ((files += suspects.length) > MAX_FILES) break;
    const found = await reader
      .read(before, suspects, (table) => filterTable(reader.engine, table, where))
      .catch(asTrailEnd);
    if ('code' in found) break;
    if (found.rows > 0) return step.point();
  }
  return null;
}
