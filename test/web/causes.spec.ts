import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { barriersOf, describeInBrowser, pressByKeyboard, textOf, visit } from '../support/browser.js';
import { driftline } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';
import { serve } from '../support/server.js';

describeInBrowser("the demo's bad batch below a refactor", () => {
  const cwd = tempFolder();
  const urls = { served: '', saved: pathToFileURL(join(cwd, 'run.html')).href };

  beforeAll(async () => {
    await driftline(['demo', '.'], { cwd });
    await driftline(['compare', 'demo/previous', 'demo/latest', '--html', 'run.html'], { cwd });
    urls.served = `${(await serve({ cwd })).url}/#view=run&pipeline=demo`;
  });

  test('each cause has a card, which clears the refactor and shows the line of the harmful edit', async () => {
    const { page, errors } = await visit(urls.served);
    const card = (source: string) => page.getByRole('region', { name: `Cause ${source}` });
    expect(await textOf(card('raw_orders'))).toContain(
      "Ruled out The edit to the SQL of orders, replayed on this run's inputs: no effect on its 12,400 rows.",
    );
    expect(await textOf(card('raw_orders').locator('.reach'))).toBe(
      'raw_orders price_cents orders price revenue sales',
    );
    expect(await textOf(card('shipments'))).toContain('drops 2,067 of 12,400 rows');
    expect(await textOf(card('shipments').getByRole('figure'))).toMatch(
      /^Line 3 .*inner.* 3 - left join customers c on c.id = o.customer_id 3 \+ join customers c on/,
    );
    expect(await textOf(page.locator('.box[title=orders]'))).toBe('orders Impacted refactored');
    expect(await barriersOf(page)).toEqual([]);
    expect(errors).toEqual([]);
  });

  test.each(['served', 'saved'] as const)(
    "a keyboard lights a column's path in the %s page, and the URL keeps it",
    async (kind) => {
      const { page, errors } = await visit(urls[kind]);
      await pressByKeyboard(page, page.getByRole('link', { name: 'Follow price of orders' }).first());
      expect(await textOf(page.locator('.path-note p'))).toBe(
        'orders.price comes from raw_orders.price_cents, and goes into revenue.sales.',
      );
      const litIn = async (tab: typeof page) => {
        await tab.locator('.react-flow__edge.is-lit').nth(1).waitFor({ state: 'attached' });
        return tab.locator('.box.is-lit :is(strong, code)').allInnerTexts();
      };
      const lit = ['raw_orders', 'price_cents', 'orders', 'price', 'revenue', 'sales'];
      expect(await litIn(page)).toEqual(lit);
      expect(await page.locator('.react-flow__edge.is-lit').count()).toBe(2);
      expect(await barriersOf(page)).toEqual([]);

      const again = await visit(page.url());
      await again.page.locator('.box[title=revenue]').click();
      await again.page.getByText('Key day, from its GROUP BY.').waitFor();
      expect(await litIn(again.page)).toEqual(lit);
      await again.page.getByRole('link', { name: 'Clear' }).click();
      await again.page.locator('.box.is-lit').first().waitFor({ state: 'detached' });
      expect([...errors, ...again.errors]).toEqual([]);
    },
  );
});
