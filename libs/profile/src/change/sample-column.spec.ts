import { sampleColumn, type Kind, type Value } from './sample-column.js';

const sample = (kind: Kind, values: Value[]) => sampleColumn('x', kind, false, values);
const at = (time: string): number => Date.parse(`${time}Z`);

test('numbers give their signs, their range and their size, in which 0 has no part', () => {
  expect(sample('number', [100, -10, 0, 0.1, 100, null])).toMatchObject({
    nulls: 1,
    placeholders: 0,
    distinct: 4,
    numbers: { count: 5, negatives: 1, wholes: 4, min: -10, median: 0.1, max: 100, sized: 4, logMean: 2.30259 },
  });
});

test('another unit moves the size and leaves the spread', () => {
  const [units, cents] = [1, 100].map((scale) => sample('number', [scale, 100 * scale]).numbers);
  expect(units).toMatchObject({ logMean: 2.30259, logSd: 2.30259 });
  expect(cents).toMatchObject({ logMean: 6.90776, logSd: 2.30259 });
});

test('NaN and infinity spoil no statistic, so the sample can be stored as JSON', () => {
  const found = sample('number', [NaN, Infinity, -Infinity, 0]);
  expect(found).toMatchObject({ placeholders: 3, numbers: { count: 1, min: 0, max: 0, sized: 0, logMean: 0 } });
  expect(JSON.parse(JSON.stringify(found))).toEqual(found);
  expect(sample('number', [NaN]).numbers).toBeUndefined();
});

test.each<[Kind, Value[], Value[]]>([
  ['number', [-999, -9999, -999.9, 99999, 2147483647, -2147483648], [0, -1, -99, 999, 9999, 99.99]],
  ['text', ['', '  ', 'NULL', 'None', 'n/a', '#N/A', '\\N', ' unknown ', '--', '?'], ['0', 'no', 'Nancy', 'a-b']],
  [
    'date',
    [0, at('1900-01-01T00:00'), at('0001-01-01T00:00'), at('9999-12-31T00:00'), Infinity],
    [at('1969-12-31T00:00')],
  ],
])('the placeholders of a %s are told from its values', (kind, fillers, values) => {
  expect([...fillers, ...values].filter((value) => sample(kind, [value]).placeholders === 1)).toEqual(fillers);
});

test('text gives its shape in any alphabet, without the placeholders', () => {
  expect(sample('text', ['ÉTÉS', 'кофе', 'A-12', ' ab ', '東京都庁', 'N/A', '']).text).toEqual({
    count: 5,
    lower: 2,
    upper: 2,
    digits: 1,
    marks: 2,
    padded: 1,
    logLength: 1.38629,
  });
});

test('a few values are all listed, commonest first', () => {
  expect(sample('label', ['false', 'true', 'true']).top).toEqual({
    values: [
      ['true', 2],
      ['false', 1],
    ],
    unlisted: 0,
    isText: true,
  });
});

test('of many values only the commonest are listed, with the most rows that any other has', () => {
  const values = Array.from({ length: 30 }, (_, index) => Array<number>(index + 1).fill(index + 1)).flat();
  const { top } = sample('number', values);
  expect([top?.values.length, top?.values.at(-1), top?.unlisted]).toEqual([24, ['7', 7], 6]);
  expect(sample('number', [...new Set(values)]).top).toEqual({ values: [], unlisted: 1, isText: false });
});

test('timestamps give their range and their hours, also before 1970, without the placeholders', () => {
  const [min, max] = [at('1969-12-31T23:00'), at('1970-01-01T04:00')];
  expect(sample('timestamp', [max, 0, min, at('1970-01-01T03:00')]).times).toEqual({
    count: 3,
    min,
    mean: at('1970-01-01T02:00'),
    max,
    hours: [1, 1, 0, 0, 0, 1],
  });
});

test('text has times only where all of it is dates', () => {
  const [min, mean, max] = ['01', '02', '03'].map((day) => at(`2026-01-${day}T00:00`));
  expect(sample('text', ['2026-01-01', '2026-01-03', 'N/A']).times).toEqual({ count: 2, min, mean, max });
  expect(sample('text', ['2026-01-01', 'soon']).times).toBeUndefined();
});

test.each<Kind>(['number', 'timestamp', 'text', 'label'])('a masked %s keeps only counts', (kind) => {
  expect(sampleColumn('x', kind, true, [5, 5, 6, null])).toEqual({ name: 'x', nulls: 1, placeholders: 0, distinct: 2 });
});

test('a column of NULLs, or of a nested type, has only its NULLs', () => {
  expect(sample('number', [null, null])).toEqual({ name: 'x', nulls: 2, placeholders: 0 });
  expect(sample('other', [1, null])).toEqual({ name: 'x', nulls: 1, placeholders: 0 });
});

test('values that are as common as each other are listed in one order, with NaN last', () => {
  for (const values of [
    [NaN, 2, 1],
    [1, NaN, 2],
    [2, 1, NaN],
  ])
    expect(sample('number', values).top?.values.map(([value]) => value)).toEqual(['1', '2', 'NaN']);
});
