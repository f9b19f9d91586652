import { both, type Both } from '#query';
import { MOMENT_BITS, PLACE_BITS, type Checksum, type PlaceRange, type RangeSums } from '#sources';

/** The first ranges hold at most this many rows. Each costs 20 bytes. */
const ROWS_PER_RANGE = 160;
/** Of one pass, so that its sums fit in memory. */
const MOST_RANGE_BITS = 21;
/** A range with several differences is cut into 2^4. */
const CUT_BITS = 4;
/** This many differ once about 3% of the rows do. The sums cannot tell that from all of them. */
const MOST_DIFFERING = 0.95;
/** Fetching this many rows costs less than another pass. */
const FEW_ROWS = 100;

export type SumsOf = (
  bits: number,
  within?: PlaceRange[],
) => Promise<Both<{ ranges: Map<number, RangeSums>; all: Checksum }>>;

/**
 * The ranges of places in which two tables of about `rows` differ, and each table's checksum. Undefined where so many
 * differ that a copy costs less, unless it is to `insist`. The sums are short, so a caller must check the answer.
 */
export async function findRanges(
  sumsOf: SumsOf,
  rows: number,
  insist: boolean,
): Promise<{ ranges: PlaceRange[]; all: Both<Checksum> } | undefined> {
  const countBits = Math.min(MOST_RANGE_BITS, Math.max(4, Math.ceil(Math.log2(rows / ROWS_PER_RANGE))));
  let bits = PLACE_BITS - countBits;
  const first = await sumsOf(bits);
  let { located, mixed } = compareSums(first, bits);
  if (!insist && located.length + mixed.length > MOST_DIFFERING * 2 ** countBits) return undefined;

  while (mixed.length * rows * 2 ** (bits - PLACE_BITS) > Math.max(FEW_ROWS, located.length)) {
    const cut = Math.min(CUT_BITS, bits, Math.floor(MOST_RANGE_BITS - Math.log2(mixed.length)));
    if (cut < 1) return undefined;
    bits -= cut;
    const finer = compareSums(await sumsOf(bits, mixed), bits);
    [located, mixed] = [located.concat(finer.located), finer.mixed];
  }
  return { ranges: located.concat(mixed), all: both((side) => first[side].all) };
}

const NO_SUMS: RangeSums = { weight: 0n, moment: 0n };

/**
 * Equal rows cancel. So where a range differs at one place only, the difference of the moments is that of the weights
 * times the place's distance from the start, and a division finds the place without another pass.
 */
function compareSums(
  { left, right }: Both<{ ranges: Map<number, RangeSums> }>,
  bits: number,
): Record<'located' | 'mixed', PlaceRange[]> {
  const [located, mixed]: [PlaceRange[], PlaceRange[]] = [[], []];
  for (const start of new Set([...left.ranges.keys(), ...right.ranges.keys()])) {
    const [before = NO_SUMS, after = NO_SUMS] = [left.ranges.get(start), right.ranges.get(start)];
    const weight = after.weight - before.weight;
    const moment = BigInt.asIntN(MOMENT_BITS, after.moment - before.moment);
    if (weight === 0n && moment === 0n) continue;
    const distance = weight !== 0n && moment % weight === 0n ? Number(moment / weight) : -1;
    if (distance >= 0 && distance < 2 ** bits) located.push([start + distance, start + distance + 1]);
    else mixed.push([start, start + 2 ** bits]);
  }
  return { located, mixed };
}
