import type { Table } from '../table.js';

/**
 * Each key has a place, from 0 to 2^PLACE_BITS, which is a hash of it. Ranges of places hold about equally many rows,
 * whatever the key's type, spread or collation.
 */
export const PLACE_BITS = 30;

/** A range's `moment` is kept modulo 2^MOMENT_BITS. */
export const MOMENT_BITS = 62;

/** The places from `start` up to, and without, `end`. */
export type PlaceRange = readonly [start: number, end: number];

/** What is hashed. Columns are indexes, in an order that both sides share. */
export interface Hashing {
  key: number[];
  columns: number[];
  seed: bigint;
}

/** Of some rows: how many they are, and the sum of their 64-bit hashes. */
export interface Checksum {
  rows: number;
  sum: bigint;
}

/** Of the rows in one range. */
export interface RangeSums {
  /** The sum of 32 bits of their hashes. */
  weight: bigint;
  /** The sum of the same, each multiplied by how far into the range its key lies. */
  moment: bigint;
}

/** One snapshot of a table on a server, which sums up ranges of its keys without sending their rows. */
export interface RangeReader {
  /** Counted and `inPlace`. */
  table: Table;
  /**
   * How a column is hashed. Where two readers give the same answer, equal hashes stand for equal values and, of a
   * `key`, equal values have equal hashes. Undefined where that cannot be promised.
   */
  spelling(column: number, role: 'key' | 'value'): string | undefined;
  /** The ranges of 2^`bits` places that hold rows, by their starts, and the checksum of them all. */
  sums(
    hashing: Hashing,
    bits: number,
    within?: PlaceRange[],
  ): Promise<{ ranges: Map<number, RangeSums>; all: Checksum }>;
  /** Whether a constraint keeps the key from repeating. */
  isUnique(key: number[]): Promise<boolean>;
  /** The places of the keys that repeat, and perhaps a few more. It stops at `limit`. */
  repeats(hashing: Hashing, limit: number): Promise<number[]>;
  /** A copy of these rows under the whole table's types, with one more column: each row's hash. */
  fetch(hashing: Hashing, ranges: PlaceRange[]): Promise<Table>;
  /** A copy of the different combinations of some columns' values, with one more column: how many rows have each. */
  tally(columns: number[]): Promise<Table>;
}
