import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { barriersOf, describeInBrowser, link, textOf, visit } from '../support/browser.js';
import { driftline } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';

describeInBrowser("a dataset's page", () => {
  test('leads with why it failed, goes to the chosen table, and marks the change in a long text', async () => {
    const cwd = tempFolder();
    const notes = (space: string, last: number) =>
      `select 1 as id, repeat('word ', 60) || 'a${space}b' as note, [1, ${last}]::bigint[] as ids`;
    const tables = { 'old/notes': notes(' ', 2), 'new/notes': notes('\u00a0', 3), 'old/gone': 'select 1 as id' };
    for (const [path, query] of Object.entries(tables)) await writeParquet(join(cwd, `${path}.parquet`), query);
    await driftline(['diff', 'old', 'new', '--dataset', '--key', 'id', '--html', 'd.html'], { cwd });
    const { page, errors } = await visit(pathToFileURL(join(cwd, 'd.html')).href);
    expect(await textOf(page.locator('.card').first())).toMatch(
      /^Why it failed Failed 1 table differs: notes 1 table is only on the left: gone /,
    );
    await link(page, 'notes').click();
    await page.locator('section:focus', { hasText: 'Changed rows' }).waitFor();
    expect((await page.getByRole('heading', { name: 'notes' }).boundingBox())?.y).toBeLessThan(300);
    expect(await page.locator('ins').allTextContents()).toEqual(['…rd word word a\\u00a0b"', '[1, 3]']);
    expect(await page.locator('ins mark').textContent()).toBe('\\u00a0');
    expect([await barriersOf(page), errors]).toEqual([[], []]);
  });
});
