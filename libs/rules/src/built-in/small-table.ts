import type { Evidence } from '../rule.js';

const SMALL_TABLE_ROWS = 100;
const FEW_ROWS = 10;

/** A lookup table that gains a few rows moves every percentage, and is healthy. */
export function isSmallGain(rowsBefore: number, rowsAfter: number): boolean {
  return rowsBefore < SMALL_TABLE_ROWS && rowsAfter > rowsBefore && rowsAfter - rowsBefore < FEW_ROWS;
}

export function gainedFewRows({ before, after }: Evidence): boolean {
  return isSmallGain(before?.profile?.rows ?? Infinity, after.profile!.rows);
}
