import { Engine } from '#engine';
import type { DataType } from '#model';
import { parseExpression } from '#engines';
import { comparisonsOf } from './comparisons.js';
import { mayHold } from './may-hold.js';

const TYPES: Record<string, DataType> = {
  long: { kind: 'integer', bits: 64, signed: true },
  text: { kind: 'text' },
  double: { kind: 'float', bits: 64 },
  date: { kind: 'date' },
  stamp: { kind: 'timestamp', unit: 'us', zoned: true },
};

let engine: Engine;
beforeAll(async () => void (engine = await Engine.open()));
afterAll(() => engine.close());

const parsed = async (where: string) => comparisonsOf(await parseExpression(engine, where)).comparisons;

test.each([
  ['long', '10', '19', 'x = 9', false],
  ['long', '10', '19', 'x = 19', true],
  ['long', '10', '19', '10 > x', false],
  ['long', '10', '19', 'x < 10.5', true],
  ['long', '10', '19', 'x in (1, 20)', false],
  ['long', '10', '19', 'x = 1 or x = 12', true],
  ['long', '10', '19', 'x = 1 or y = 1', true],
  ['long', '10', '19', 'x between 20 and 30', false],
  ['long', '10', '19', 'x not between 20 and 30', true],
  ['long', '10', '19', "x = '9.6'", true],
  ['long', 'null', 'null', 'x = 9', true],
  ['long', '1', '9007199254740993', 'x > 9007199254740992', true],
  ['text', '"a"', '"abc"', "x = 'abcdef'", true],
  ['text', '"a"', '"abc\ufffd"', "x = 'abc😀'", true],
  ['text', '"a"', '"abc"', "x = 'abd'", false],
  ['text', '"007"', '"007"', 'x = 7', true],
  ['double', '1', '2', 'x > 3', true],
  ['date', '"2026-01-02"', '"2026-01-03"', "x < date '2026-01-02'", false],
  ['stamp', 'null', '"2026-01-01T00:00:00.000Z"', "x = '2026-01-01 00:00:00.000900'", true],
  ['stamp', 'null', '"2026-01-01T00:00:00.000-08:00"', "x > '2026-01-01 07:00:00'", true],
  ['stamp', 'null', '"2026-01-01T00:00:00.000Z"', "x > timestamp '2026-01-01 07:00:00'", false],
])('a %s from %s to %s may hold %s: %s', async (type, min, max, where, expected) => {
  const statistics = `{"minValues": {"Col-1": ${min}}, "maxValues": {"Col-1": ${max}}}`;
  const file = { path: 'a', partitionValues: {}, vector: undefined, statistics };
  expect(mayHold(file, [{ name: 'x', id: 'col-1', type: TYPES[type]! }], await parsed(where))).toBe(expected);
});

test.each([
  ['JP', true],
  ['J', false],
  [null, false],
])("the partition %s may hold x = 'JP': %s", async (value, expected) => {
  const file = { path: 'a', partitionValues: { X: value }, vector: undefined };
  const column = { name: 'x', id: 'x', type: TYPES['text']!, isPartition: true };
  expect(mayHold(file, [column], await parsed("x = 'JP'"))).toBe(expected);
});
