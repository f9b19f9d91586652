import { readFooter } from './footer.js';
import { statisticsAt } from './integer-range.js';
import type { StoredFile } from './table-plan.js';
import type { TextRange } from '../table.js';

/** The bounds that a file's footer gives for a top-level text column. Undefined if it may hold a NULL. */
export async function textRangeOf(file: StoredFile, storedName: string, label: string): Promise<TextRange | undefined> {
  const { fields } = file.layout;
  const place = fields.findIndex(({ name }) => name === storedName);
  if (fields[place]?.type.kind !== 'text') return undefined;
  const bounds = statisticsAt((await readFooter(file.location, label)).metadata, place).flatMap((statistics) =>
    statistics?.null_count === 0n ? [statistics.min_value, statistics.max_value] : [undefined],
  );
  // A writer may cut a bound short within a character, and the decoder then hides what its bytes were.
  if (!bounds.every((bound) => typeof bound === 'string') || bounds.some((bound) => bound.includes('\uFFFD')))
    return undefined;
  const sorted = bounds.map((bound) => Buffer.from(bound).toString('latin1')).toSorted();
  return sorted.length > 0 ? { min: sorted[0]!, max: sorted.at(-1)! } : undefined;
}
