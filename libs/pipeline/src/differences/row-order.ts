/** For each row of a file, the row of its base that equals it, or `OWN`. */
export type RowOrder = Int32Array;

export const OWN = -1;

/** How far from the expected place, and how far ahead, a repeated row's best copy is sought. */
const NEARBY = 16;

/** Finds each of a file's rows among its base's, in runs as long as it can. Both are 64-bit hashes, as two halves each. */
export function matchRows(rows: Uint32Array, base: Uint32Array): RowOrder {
  const order = new Int32Array(rows.length / 2);
  const isAt = (row: number, place: number): boolean =>
    rows[2 * row] === base[2 * place] && rows[2 * row + 1] === base[2 * place + 1];
  const runAt = (row: number, place: number): number => {
    let length = 0;
    while (length < NEARBY && row + length < order.length && isAt(row + length, place + length)) length++;
    return length;
  };
  let index: HashIndex | undefined;
  for (let row = 0, next = 0; row < order.length; row++) {
    if (isAt(row, next)) {
      order[row] = next++;
      continue;
    }
    index ??= new HashIndex(base);
    const found = index.find(rows[2 * row]!, rows[2 * row + 1]!);
    let place = Math.abs(found) - 1;
    if (found < 0) {
      for (let near = Math.max(0, next - NEARBY), longest = runAt(row, place); near <= next + NEARBY; near++) {
        const length = runAt(row, near);
        if (length > 0 && length >= longest) [place, longest] = [near, length + 1];
      }
    }
    order[row] = place;
    next = place === OWN ? next + 1 : place + 1;
  }
  return order;
}

/** Open addressing. A slot holds 1 more than the first place of a hash, negated if the hash repeats, or else 0. */
class HashIndex {
  private readonly slots: Int32Array;

  constructor(private readonly hashes: Uint32Array) {
    this.slots = new Int32Array(2 ** Math.ceil(Math.log2(0.75 * hashes.length + 2)));
    for (let place = 0; place < hashes.length / 2; place++) {
      const slot = this.slotOf(hashes[2 * place]!, hashes[2 * place + 1]!);
      this.slots[slot] = -Math.abs(this.slots[slot]!) || place + 1;
    }
  }

  find(low: number, high: number): number {
    return this.slots[this.slotOf(low, high)]!;
  }

  private slotOf(low: number, high: number): number {
    const { slots, hashes } = this;
    for (let slot = low & (slots.length - 1); ; slot = (slot + 1) & (slots.length - 1)) {
      const place = Math.abs(slots[slot]!) - 1;
      if (place < 0 || (hashes[2 * place] === low && hashes[2 * place + 1] === high)) return slot;
    }
  }
}

/** Calls `visit` for each stretch of at most `most` rows that are all `OWN`, or follow each other in the base. */
export function forEachRun(
  order: RowOrder,
  visit: (row: number, place: number, length: number) => void,
  most = Infinity,
): void {
  for (let row = 0, length = 1; row < order.length; row += length) {
    const place = order[row]!;
    const step = place === OWN ? 0 : 1;
    for (length = 1; length < most && order[row + length] === place + step * length;) length++;
    visit(row, place, length);
  }
}

/**
 * Two numbers for each run: its length, and 0 for own rows or else 1 more than its jump in the base, with the sign in
 * the lowest bit. Their first bytes come first, then their second bytes and so on, which compresses far better.
 */
export function packOrder(order: RowOrder): Buffer {
  let count = 0;
  forEachRun(order, () => count++);
  const packed = Buffer.alloc(8 * count);
  let [run, next] = [0, 0];
  forEachRun(order, (_, place, length) => {
    const jump = place === OWN ? 0 : 1 + (((place - next) << 1) ^ ((place - next) >> 31));
    for (let byte = 0; byte < 4; byte++) {
      packed[byte * count + run] = length >>> (8 * byte);
      packed[(4 + byte) * count + run] = jump >>> (8 * byte);
    }
    next = (place === OWN ? next : place) + length;
    run++;
  });
  return packed;
}

export function unpackOrder(packed: Buffer, rows: number): RowOrder {
  const count = packed.length / 8;
  const numberAt = (at: number): number =>
    packed[at]! | (packed[at + count]! << 8) | (packed[at + 2 * count]! << 16) | (packed[at + 3 * count]! << 24);
  const order = new Int32Array(rows).fill(OWN);
  for (let run = 0, row = 0, next = 0; run < count; run++) {
    const [length, jump] = [numberAt(run), numberAt(4 * count + run) - 1];
    if (jump >= 0) {
      next += (jump >>> 1) ^ -(jump & 1);
      for (let step = 0; step < length; step++) order[row + step] = next + step;
    }
    row += length;
    next += length;
  }
  return order;
}
