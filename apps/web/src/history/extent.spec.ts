import { extentOf } from './extent.js';

const USUAL = [3000, 5000] as const;

test("a young table's wide range is cut off, and a value never is", () => {
  expect(extentOf([4000, 4100, 1700], [[90, 140_000], USUAL, USUAL])).toEqual([0, 6000]);
  expect(extentOf([4000, 4100, 400_000], [[90, 140_000], USUAL, USUAL])).toBeUndefined();
});

test('ranges that fit, or none, leave the axis alone', () => {
  expect(extentOf([4000, 4100], [USUAL, [2500, 5500]])).toBeUndefined();
  expect(extentOf([4000], [])).toBeUndefined();
});
