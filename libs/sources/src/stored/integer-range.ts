import type { FileMetaData, Statistics } from 'hyparquet';
import { readFooter } from './footer.js';
import type { StoredFile } from './table-plan.js';
import type { IntegerRange } from '../table.js';

/** The bounds that a file's footer gives for a top-level signed integer column. Undefined if it may hold a NULL. */
export async function integerRangeOf(
  file: StoredFile,
  storedName: string,
  label: string,
): Promise<IntegerRange | undefined> {
  const { fields } = file.layout;
  const place = fields.findIndex(({ name }) => name === storedName);
  const type = fields[place]?.type;
  if (type?.kind !== 'integer' || !type.signed) return undefined;
  return file.ranges ? file.ranges[place] : rangeAt((await readFooter(file.location, label)).metadata, place);
}

/** What the statistics say of the top-level field at `place`, if that is a signed integer. */
export function rangeAt(metadata: FileMetaData, place: number): IntegerRange | undefined {
  const ranges = statisticsAt(metadata, place).map((statistics) => {
    const bounds = [statistics?.min_value, statistics?.max_value];
    if (statistics?.null_count !== 0n || !bounds.every((bound) => Number.isInteger(bound) || typeof bound === 'bigint'))
      return undefined;
    const [min, max] = bounds.map((bound) => BigInt(bound as number | bigint)) as [bigint, bigint];
    return { min, max };
  });
  return rangeOver(ranges);
}

/** Of the top-level field at `place`, in each row group. */
export function statisticsAt({ row_groups: groups }: FileMetaData, place: number): (Statistics | undefined)[] {
  return groups.map(({ columns }) => {
    // Chunks are in the order of the schema, with one for each leaf.
    const topLevel = [...new Set(columns.map((chunk) => chunk.meta_data?.path_in_schema[0]))];
    return columns.find((chunk) => chunk.meta_data?.path_in_schema[0] === topLevel[place])?.meta_data?.statistics;
  });
}

/** The least range that holds them all. Undefined if any is, or if there are none. */
export function rangeOver(ranges: (IntegerRange | undefined)[]): IntegerRange | undefined {
  return ranges.reduce(
    (a, b) => a && b && { min: a.min < b.min ? a.min : b.min, max: a.max > b.max ? a.max : b.max },
    ranges[0],
  );
}
