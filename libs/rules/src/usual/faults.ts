import type { Change, Fault, RowsProfile } from '#model';
import { columnMeasures } from './column-measures.js';
import { BREACHES } from './invariants.js';
import { isReplaced, type Experience } from './lessons.js';
import { rewritten } from './row-measures.js';
import { excessOf } from './sign.js';

/** A fault that is not raised again is remembered for so many runs, in which its mending raises nothing. */
export const MOST_QUIET_AGE = 10;

/** Whether a change can have undone a fault. Then the change since before the fault is worth a diff of its own. */
export function mayMend(faults: readonly Fault[], change: Change): boolean {
  const isShort = faults.some(({ excess, measure }) => excess < 0 || ['removed', 'shrinkage'].includes(measure));
  return faults.length > 0 && (change.removed.rows + change.changed.rows > 0 || (isShort && change.added.rows > 0));
}

/**
 * Whether a fault's rows are still in the table. `whole` is the change since before it: there they are diluted, so it
 * is their sum that is compared. Without `whole` nothing is known to be mended, unless the table was replaced.
 */
export function stands(
  fault: Fault,
  step: Change,
  whole: Change | undefined,
  after: RowsProfile,
  experience: Experience,
): boolean {
  const breaches = Object.hasOwn(BREACHES, fault.measure) && BREACHES[fault.measure]?.(after, fault.column);
  if (breaches !== false)
    return breaches !== 0 && after.columns.some(({ name }) => [name, null].includes(fault.column));
  const isGone =
    step.removed.rows === step.rowsBefore && (step.rowsBefore > 0 || (whole !== undefined && isReplaced(whole)));
  if (whole === undefined || (isGone && !fault.lasts)) return !isGone;
  return excessIn(whole, fault, experience) / fault.excess >= 0.5;
}

function excessIn(
  whole: Change,
  { measure, of, column, band: { expected }, age }: Fault,
  experience: Experience,
): number {
  const runs = isReplaced(whole) ? 1 : age + 2;
  switch (measure) {
    case 'removed':
    case 'changed':
      return rewritten(whole, column) - expected * runs;
    case 'shrinkage':
      return isReplaced(whole) ? whole.rowsBefore - whole.rowsAfter : whole.removed.rows;
    case 'growth':
      return Math.log(whole.rowsAfter / whole.rowsBefore);
    case 'copies':
      return (whole.copies ?? 0) - expected * whole.added.rows;
  }
  if (column === null) return whole.added.rows - expected * runs;
  // A row that came and was then changed has only come, as seen from before both.
  const excesses = (['added', 'changed'] as const).flatMap((part) =>
    columnMeasures(column, part, whole, experience, false)
      .filter((one) => one.name.split('.').at(-1) === measure.split('.').at(-1) && one.of === of)
      .flatMap((one) => {
        const reading = one.read(whole);
        return reading ? excessOf(one, reading, expected) : [];
      }),
  );
  return excesses.reduce((most, excess) => (Math.abs(excess) > Math.abs(most) ? excess : most), 0);
}
