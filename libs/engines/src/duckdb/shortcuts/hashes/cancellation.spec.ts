import { readdirSync } from 'node:fs';
import { tempFolder } from '../../../../../../test/support/folders.js';
import { Cancellation } from './cancellation.js';

test('rows cancel copy for copy in any order, also when they outgrow memory', () => {
  const folder = tempFolder();
  const cancellation = new Cancellation(folder);
  // All fall in one slice, so that it spills.
  const hashOf = (row: number) => (BigInt(row) * 0x9e3779b97f4a7c15n) & (2n ** 56n - 1n);
  const words = (numbers: bigint[]) => new Uint32Array(BigUint64Array.from(numbers).buffer);
  const add = (isRight: boolean, rows: number[]) =>
    cancellation.add(isRight, words(rows.map(hashOf)), words(rows.map(BigInt)));
  const rows = Array.from({ length: 200_000 }, (_, row) => row + 10);
  add(false, [1, 2, 2, 2, 3, ...rows, 4]);
  add(true, [...rows.toReversed(), 2, 3, 3, 4, 5]);

  const found = [...cancellation.leftOver()];
  const addresses = (side: 'left' | 'right') =>
    found.flatMap((batch) => batch[side].filter((_, at) => at % 2).map(Number));
  expect([addresses('left').sort((a, b) => a - b), addresses('right').sort((a, b) => a - b)]).toEqual([
    [1, 2, 2],
    [3, 5],
  ]);
  expect(readdirSync(folder)).toHaveLength(1);
  cancellation.close();
  expect(readdirSync(folder)).toEqual([]);
});
