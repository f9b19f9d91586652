import { HashSlices, slotOf } from './hash-slices.js';

/** An entry is a row's hash and its address, above which two bits say that it is not cancelled and which side it is of. */
const LIVE = 0x2000_0000;
const RIGHT = 0x1000_0000;

/** For each side, the hash and the address of one row after another. */
export type LeftOver = Record<'left' | 'right', bigint[]>;

/** Cancels the rows of two sides that have the same hash, copy for copy, whatever their order and number. */
export class Cancellation {
  private readonly waiting: HashSlices;

  constructor(scratchFolder: string) {
    this.waiting = new HashSlices(scratchFolder, 4);
  }

  add(isRight: boolean, hashes: Uint32Array, addresses: Uint32Array): void {
    this.waiting.add([hashes, addresses], isRight ? LIVE | RIGHT : LIVE);
  }

  /** The rows without a partner, a slice at a time. */
  *leftOver(): Generator<LeftOver> {
    let below = new Int32Array(0);
    for (const { entries, table } of this.waiting.slices()) {
      if (below.length < entries.length / 4) below = new Int32Array(entries.length / 2);
      cancel(entries, table, below);
      yield liveOf(entries);
    }
  }

  close(): void {
    this.waiting.close();
  }
}

/** Each slot heads a stack of the live copies of one hash, all of one side. `below` links the stack. */
function cancel(entries: Int32Array, table: Int32Array, below: Int32Array): void {
  for (let at = 0; at < entries.length; at += 4) {
    const slot = slotOf(entries, table, at);
    const top = table[slot]!;
    const isLive = top >= 0 && entries[top + 3] !== 0;
    if (isLive && (entries[top + 3]! ^ entries[at + 3]!) & RIGHT) {
      entries[top + 3] = entries[at + 3] = 0;
      // The last of a stack stays in its slot, cancelled, so that no search stops short there.
      if (below[top >> 2]! >= 0) table[slot] = below[top >> 2]!;
    } else {
      below[at >> 2] = isLive ? top : -1;
      table[slot] = at;
    }
  }
}

function liveOf(entries: Int32Array): LeftOver {
  const found: LeftOver = { left: [], right: [] };
  const numbers = new BigUint64Array(entries.buffer, 0, entries.length / 2);
  for (let at = 0; at < entries.length; at += 4) {
    const flags = entries[at + 3]!;
    if (flags === 0) continue;
    entries[at + 3] = flags & ~(LIVE | RIGHT);
    found[flags & RIGHT ? 'right' : 'left'].push(numbers[at >> 1]!, numbers[(at >> 1) + 1]!);
  }
  return found;
}
