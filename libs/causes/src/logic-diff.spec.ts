import { diffLogic } from './logic-diff.js';

const kinds = (before: object, after: object) =>
  diffLogic({ name: 'n', status: 'success', ...before }, { name: 'n', status: 'success', ...after }).map(
    ({ kind }) => kind,
  );

test.each([
  ['white space and case', 'select a,b from t', 'SELECT a,\r\n  B\nFROM t;', false],
  ['comments', 'select a from t', "-- it's a\nselect /* all */ a from t {# jinja #}", false],
  ['a dialect with no parser here', 'from t lateral view explode(x) e', 'FROM t LATERAL VIEW explode( x ) e', false],
  ["a literal's case", "where s = 'paid'", "where s = 'PAID'", true],
  ['white space in a literal', "select 'a b'", "select 'a  b'", true],
  ['what looks like a comment in a literal', "select '-- a'", "select '-- b'", true],
  ['a quoted name', 'select "a"', 'select "A"', true],
  ['a number', 'select 1.10', 'select 11.0', true],
])('SQL that differs in %s', (_, before, after, changed) => {
  expect(kinds({ sql: before }, { sql: after })).toEqual(changed ? ['sql'] : []);
});

test("a config's order is no change, and logic that one side lacks is unknown", () => {
  expect(kinds({ config: { a: 1, b: 2 }, sql: 'x' }, { config: { b: 2, a: 1 }, transformations: ['x'] })).toEqual([]);
  expect(kinds({ config: { a: 1 }, transformations: [1, 2] }, { config: { a: 2 }, transformations: [2, 1] })).toEqual([
    'config',
    'transformation',
  ]);
});

test('gives the changed lines', () => {
  const [change] = diffLogic(
    { name: 'n', status: 'success', sql: 'a\nb' },
    { name: 'n', status: 'success', sql: 'a\nc\n' },
  );
  expect(change!.diff).toBe('@@ -1,2 +1,2 @@\n a\n-b\n+c');
});
