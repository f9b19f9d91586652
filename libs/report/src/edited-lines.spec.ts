import { sqlAt } from './edited-lines.js';

test.each([
  ['a changed line', '@@ -3,3 +4,3 @@\n a\n-    left join b\n+    join b\n c', 5, ['4-left join b', '5+join b']],
  ['one of two changed lines', '@@ -1,2 +1,2 @@\n-a\n-b\n+A\n+B', 2, ['2-b', '2+B']],
  ['a later hunk', '@@ -1,1 +1,2 @@\n+x\n a\n@@ -9,1 +10,2 @@\n b\n+where c', 11, ['11+where c']],
  ['a removed line', '@@ -1,3 +1,2 @@\n a\n-where b\n c', 2, ['2-where b']],
  ['a removed last line', '@@ -1,2 +1,1 @@\n a\n-where b', 1, ['2-where b']],
  ['a line of a rewrite', '@@ -1,2 +1,4 @@\n-a\n-b\n+A\n+B\n+C\n+D', 3, ['3+C']],
  ['a line that did not change', '@@ -1,2 +1,2 @@\n-a\n+A\n b', 2, []],
  ['a diff that was too long', '@@ more than 2000 lines differ @@', 1, []],
])('sqlAt: %s', (_, diff, line, expected) => {
  const lines = sqlAt({ logic: [{ kind: 'sql', before: '', after: '', diff }] }, { line });
  expect(lines.map(({ number, mark, text }) => number + mark + text)).toEqual(expected);
});
