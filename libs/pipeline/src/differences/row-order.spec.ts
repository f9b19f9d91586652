import { forEachRun, matchRows, OWN, packOrder, unpackOrder } from './row-order.js';

const hashed = (rows: string) =>
  Uint32Array.from(rows.split('').flatMap((row) => [Math.imul(row.charCodeAt(0), 64), row.charCodeAt(0)]));

test.each([
  ['the same rows', 'abc', 'abc', [0, 1, 2]],
  ['an edit', 'aXc', 'abc', [0, OWN, 2]],
  ['rows that came later', 'ac', 'XaYcZ', [1, 3]],
  ['rows that went', 'XaYbZ', 'ab', [OWN, 0, OWN, 1, OWN]],
  ['another order', 'cab', 'abc', [2, 0, 1]],
  ['more copies than the base has', 'aaa', 'a', [0, 0, 0]],
])('matchRows: %s', (_, rows, base, expected) => {
  const order = matchRows(hashed(rows), hashed(base));
  expect([...order]).toEqual(expected);
  expect(unpackOrder(packOrder(order), order.length)).toEqual(order);
});

test('rows that repeat are found again in step after an insertion', () => {
  const rows = 'abbabaaabbbaababbaabbbababaabab';
  const runs: number[][] = [];
  forEachRun(matchRows(hashed(rows), hashed(`${rows.slice(0, 9)}XY${rows.slice(9)}`)), (...run) => runs.push(run));
  expect(runs).toEqual([
    [0, 0, 9],
    [9, 11, 22],
  ]);
});

test('an order keeps far jumps in both directions', () => {
  const order = Int32Array.of(39_999_999, 0, OWN, 16_777_216, 255, 256);
  expect(unpackOrder(packOrder(order), order.length)).toEqual(order);
});
