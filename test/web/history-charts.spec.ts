import { startApi, type Api } from '../support/api.js';
import { describeInBrowser, textOf, visit } from '../support/browser.js';

describeInBrowser('the history of a node that runs every hour', () => {
  let api: Api;
  const open = async (more = '') => {
    const tab = await visit(`${api.url}/#view=history&pipeline=shop&node=load&metric=durationMs${more}`);
    await tab.page.locator('.dot').first().waitFor();
    return tab;
  };

  beforeAll(async () => {
    api = await startApi();
    for (let hour = 0; hour < 130; hour++) {
      const startedAt = new Date(Date.UTC(2026, 0, 1, hour)).toISOString();
      await api.run({}, { id: `h${hour}`, startedAt, nodes: [{ name: 'load', durationMs: 1000 + (hour % 3) }] });
    }
  });

  test('shows more than 120 runs, each date once, and earlier runs when asked', async () => {
    const { page, errors } = await open();
    expect(await page.locator('.dot').count()).toBe(130);
    const labels = await page.locator('.recharts-xAxis-tick-labels text').allTextContents();
    expect(labels).toEqual(['1 Jan', '2 Jan', '3 Jan', '4 Jan', '5 Jan', '6 Jan']);

    const few = await open('&runs=10');
    await few.page.getByRole('link', { name: 'Show earlier runs' }).click();
    await few.page.getByText('These are the latest 20 runs.').waitFor();
    expect([...errors, ...few.errors]).toEqual([]);
  });

  test('a click opens the run that the tooltip shows, among points that overlap', async () => {
    const { page } = await open();
    await page.locator('.dot').nth(60).hover({ force: true });
    expect(await textOf(page.locator('.recharts-tooltip-label', { hasText: 'Run' }))).toBe(
      'Run h60 · 3 Jan 2026, 12:00',
    );
    await page.mouse.down();
    await page.mouse.up();
    await page.getByRole('heading', { name: /^Run h/ }).waitFor();
    expect(page.url()).toContain('run=h60&');
  });

  test.each(['', '&from=previous&to=latest'])(
    'a comparison of "%s" names its runs in the URL, in one step',
    async (pair) => {
      const { page } = await open();
      await page.goto(`${api.url}/#view=compare&pipeline=shop${pair}`);
      await page.waitForURL(/&from=h/);
      expect(new URL(page.url()).hash).toBe('#view=compare&pipeline=shop&from=h128&to=h129');
      await page.goBack();
      await page.getByRole('heading', { name: 'History of load' }).waitFor();
    },
  );
});
