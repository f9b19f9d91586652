import { runDiffMarkdown } from '#report';
import { newProject, orders } from '../support/project.js';

test("a run's Markdown has the verdict, the findings and the SQL, and users' text is no markup", async () => {
  const shop = await newProject('');
  const run = (scale: number, sql: string) =>
    shop.run({ 'a|@b': { query: orders(200, scale), key: 'id', sql }, same: orders(3) });
  await run(1, 'select price');
  const lines = runDiffMarkdown(await run(100, 'select price * 100 -- ```')).split('\n');
  const name = '<code>a&#124;&#64;b</code>';
  expect(lines.slice(0, 3)).toEqual(['### Driftline: fail', '', '`shop/2` against `shop/1`']);
  expect(lines).toEqual(
    expect.arrayContaining([
      `| fail | ${name} | \`price in the 200 changed rows is about 100 times its usual size, with a median of 5,100 (before: 51)\` | ${name} |`,
      `| ${name} | source | 200 |  |  | \\~200 | SQL changed |`,
      '1 node unchanged.',
      '````diff',
      '+select price * 100 -- ```',
      '- `price was multiplied by 100 in all 200 rows`',
    ]),
  );
});
