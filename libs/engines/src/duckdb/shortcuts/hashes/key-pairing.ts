import { HashSlices, slotOf } from './hash-slices.js';
import type { LeftOver } from './cancellation.js';

/** An entry is the hash of a row's key, that of its other values, and its address, above which these bits are set. */
const WIDTH = 6;
const FLAGS = 5;
const SIDES = { left: 0x1000_0000, right: 0x2000_0000, both: 0x3000_0000 };
const EQUAL = 0x4000_0000;
/** An earlier entry has the same key. */
const PAIRED = 1 << 31;

/** Pairs the rows of two sides by the hashes of their keys, and drops the pairs whose other values have the same hash. */
export class KeyPairing {
  /** Whether a side had the hash of a key twice, in the slices given so far. */
  mayRepeat = false;
  private readonly waiting: HashSlices;

  constructor(scratchFolder: string) {
    this.waiting = new HashSlices(scratchFolder, WIDTH);
  }

  /** Rows of `both` sides are equal already. Only their keys count, which another row may repeat. */
  add(side: keyof typeof SIDES, keys: Uint32Array, values = keys, addresses?: Uint32Array): void {
    this.waiting.add([keys, values, addresses ?? new Uint32Array(keys.length)], SIDES[side]);
  }

  /** The other rows, a slice at a time, each with the hash of its values. Pairs are dropped whole, and only if equal. */
  *leftOver(): Generator<LeftOver> {
    for (const { entries, table } of this.waiting.slices()) {
      if (pair(entries, table)) this.mayRepeat = true;
      yield unequalOf(entries);
    }
  }

  close(): void {
    this.waiting.close();
  }
}

/** Marks the equal pairs, and says whether a key repeats. A slot holds the last entry with its key. */
function pair(entries: Int32Array, table: Int32Array): boolean {
  let repeats = false;
  for (let at = 0; at < entries.length; at += WIDTH) {
    const slot = slotOf(entries, table, at);
    const other = table[slot]!;
    table[slot] = at;
    if (other < 0) continue;
    if (entries[other + FLAGS]! & (PAIRED | (entries[at + FLAGS]! & SIDES.both))) {
      repeats = true;
    } else if (entries[other + 2] === entries[at + 2] && entries[other + 3] === entries[at + 3]) {
      entries[other + FLAGS]! |= EQUAL;
      entries[at + FLAGS]! |= EQUAL;
    }
    entries[at + FLAGS]! |= PAIRED;
  }
  return repeats;
}

function unequalOf(entries: Int32Array): LeftOver {
  const found: LeftOver = { left: [], right: [] };
  const numbers = new BigUint64Array(entries.buffer, 0, entries.length / 2);
  for (let at = 0; at < entries.length; at += WIDTH) {
    const flags = entries[at + FLAGS]!;
    if (flags & EQUAL || (flags & SIDES.both) === SIDES.both) continue;
    entries[at + FLAGS] = flags & (SIDES.left - 1);
    found[flags & SIDES.right ? 'right' : 'left'].push(numbers[at / 2 + 1]!, numbers[at / 2 + 2]!);
  }
  return found;
}
