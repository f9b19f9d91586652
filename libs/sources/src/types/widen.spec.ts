import { typeName, type DataType, type TimeUnit } from '#model';
import { widen } from './widen.js';

const int = (bits: 8 | 16 | 32 | 64, signed = true): DataType => ({ kind: 'integer', bits, signed });
const float = (bits: 32 | 64): DataType => ({ kind: 'float', bits });
const decimal = (precision: number, scale: number): DataType => ({ kind: 'decimal', precision, scale });
const timestamp = (unit: TimeUnit, zoned = false): DataType => ({ kind: 'timestamp', unit, zoned });

test.each<[DataType, DataType, string | undefined]>([
  [int(8), int(8, false), 'SMALLINT'],
  [int(64), int(64, false), 'HUGEINT'],
  [int(16), float(32), 'FLOAT'],
  [int(32), float(32), 'DOUBLE'],
  [int(64), float(64), undefined],
  [int(32), decimal(4, 2), 'DECIMAL(12,2)'],
  [decimal(38, 0), decimal(9, 2), 'DECIMAL(40,2)'],
  [decimal(9, 2), float(64), undefined],
  [{ kind: 'date' }, timestamp('us'), 'TIMESTAMP'],
  [timestamp('us'), timestamp('us', true), undefined],
  [{ kind: 'text' }, { kind: 'binary' }, undefined],
  [{ kind: 'list', element: { kind: 'null' } }, { kind: 'list', element: int(32) }, 'INTEGER[]'],
])('%j with %j is %s, in either order', (a, b, name) => {
  expect([widen(a, b), widen(b, a)].map((type) => type && typeName(type))).toEqual([name, name]);
});

test('microseconds with nanoseconds need more than 64 bits', () => {
  expect(widen(timestamp('us'), timestamp('ns'))).toEqual({ ...timestamp('ns'), wide: true });
});
