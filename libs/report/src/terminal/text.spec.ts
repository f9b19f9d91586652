import type { Cell } from '#model';
import { aligned, cellPairText, cellText } from './text.js';

test.each([
  [null, 'NULL'],
  ['NULL', '"NULL"'],
  ['', '""'],
  ['a ', '"a "'],
  ['\u001b[2Jgone\nnext', '"\\u001b[2Jgone\\nnext"'],
  ['a\u00a0b\u200b\t', '"a\\u00a0b\\u200b\\t"'],
  ['cafe\u0301', '"cafe\\u0301"'],
  ['"a "', '"\\"a \\""'],
  ['café 👩\u200d💻 ❤\ufe0f हिन्दी', 'café 👩\u200d💻 ❤\ufe0f हिन्दी'],
  [{ a: [1] }, '{a: [1]}'],
])('shows %j as %s', (cell, text) => {
  expect(cellText(cell)).toBe(text);
});

test('long values are cut around the place where they differ', () => {
  const start = 'x'.repeat(100);
  expect(cellPairText(`${start}a`, `${start}b`)).toEqual([`…${'x'.repeat(12)}a`, `…${'x'.repeat(12)}b`]);
});

const numbers = Array.from({ length: 200 }, (_, index) => index);
const long = 'x'.repeat(100);

test.each<[string, Cell, Cell, string, string]>([
  ['a trailing space', 'a', 'a ', '"a"', '"a "'],
  ['a normal form', 'für café', 'für cafe\u0301', '"für caf\\u00e9"', '"für cafe\\u0301"'],
  ['a letter that has two codes', '\u00c5', '\u212b', '"\\u00c5"', '"\\u212b"'],
  ["an emoji's selector", '❤', '❤\ufe0f', '"❤"', '"❤\\ufe0f"'],
  ['a line break and its escape', 'a\nb', 'a\\nb', '"a\\nb"', '"a\\\\nb"'],
  ['an item', numbers, numbers.with(150, -1), '[…, 149, 150, 151, …]', '[…, 149, -1, 151, …]'],
  ['one more item', numbers, [...numbers, 7], '[…, 199]', '[…, 199, 7]'],
  ['a field', { a: long, b: 1 }, { a: long, b: 2 }, '{b: 1, …}', '{b: 2, …}'],
])('a change of %s can be seen', (_, before, after, ...texts) => {
  expect(cellPairText(before, after)).toEqual(texts);
});

test('wide characters line up', () => {
  expect(
    aligned(
      [
        ['数量', '1'],
        ['n', '20'],
      ],
      'lr',
    ),
  ).toEqual(['数量   1', 'n     20']);
});
