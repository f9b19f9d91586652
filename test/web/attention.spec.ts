import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { startApi, type Api } from '../support/api.js';
import { barriersOf, button, describeInBrowser, link, readAgain, textOf, visit } from '../support/browser.js';
import { tempFolder } from '../support/folders.js';
import { serve, until } from '../support/server.js';

const HOUR_MS = 3_600_000;

/** A run of two nodes, of which those named fail. */
function run(api: Api, pipeline: string, hoursAgo: number, failed: string[] = [], fields = {}) {
  const nodes = ['a', 'b'].map((name) => ({ name, status: failed.includes(name) ? 'failed' : 'success' }));
  return api.run(
    {},
    { pipeline, nodes, startedAt: new Date(Date.now() - hoursAgo * HOUR_MS).toISOString(), ...fields },
  );
}

async function expectNames(page: Page, names: string[]) {
  const shown = async () => (await page.locator('.pipelines .name a').allTextContents()).map((name) => name.trim());
  await until(async () => String(await shown()) === String(names), 10_000).catch(() => {});
  expect(await shown()).toEqual(names);
}

describeInBrowser('the first page', () => {
  test('keeps its search and filters in the URL, through back and reload', async () => {
    const api = await startApi({ config: { pipelines: { ads: { owner: 'growth' }, shop: { owner: 'sales' } } } });
    await run(api, 'ads', 1);
    await run(api, 'shop', 1, ['a']);
    await run(api, 'shop', 1, [], { environment: 'test' });
    const { page, errors } = await visit(api.url);
    await expectNames(page, ['shop', 'ads', 'shop test']);
    await page.getByRole('searchbox').pressSequentially('sho');
    await expectNames(page, ['shop', 'shop test']);
    await page.getByRole('combobox', { name: 'Environment' }).selectOption('default');
    await expectNames(page, ['shop']);
    await page.reload();
    await expectNames(page, ['shop']);
    await page.goBack();
    await expectNames(page, ['shop', 'shop test']);
    await page.goBack();
    await expectNames(page, ['shop', 'ads', 'shop test']);
    expect(await page.getByRole('searchbox').inputValue()).toBe('');

    await link(page, '2 OK').click();
    await page.getByRole('combobox', { name: 'Owner' }).selectOption('sales');
    await expectNames(page, ['shop test']);
    expect(new URL(page.url()).hash).toBe('#status=ok&owner=sales');
    expect(errors).toEqual([]);
  });

  test('refreshes by itself, and moves no row while somebody uses it', async () => {
    const api = await startApi();
    for (const pipeline of ['ads', 'crm', 'shop']) await run(api, pipeline, 1);
    const { page } = await visit('about:blank');
    await page.clock.install();
    await page.goto(api.url);
    await expectNames(page, ['ads', 'crm', 'shop']);
    await run(api, 'shop', 0, ['a']);
    await page.clock.fastForward(15_000);
    await page.mouse.move(300, 300);
    await button(page, 'Update the list: 1 of 3 needs attention').waitFor();
    await expectNames(page, ['ads', 'crm', 'shop']);
    await button(page, 'Update the list').click();
    await expectNames(page, ['shop', 'ads', 'crm']);

    await run(api, 'shop', 0);
    await page.clock.fastForward(31_000);
    await expectNames(page, ['ads', 'crm', 'shop']);
  });

  test('a pipeline that has stopped is not green, until it is retired', async () => {
    const api = await startApi();
    for (let hoursAgo = 60; hoursAgo > 50; hoursAgo--) await run(api, 'ads', hoursAgo);
    const { page, errors } = await visit(api.url);
    expect(await textOf(page.locator('.pipelines > li'))).toMatch(/^Stopped ads 2 days ago No run since /);
    await link(page, 'ads').click();
    await button(page, 'Retire').click();
    await button(page.getByRole('dialog'), 'Retire').click();
    await button(page, 'Restore').waitFor();
    await link(page, 'Pipelines').click();
    await page.getByText('None of 1 needs attention').waitFor();
    expect(errors).toEqual([]);
  });

  test('says when a changed config was refused, and why', async () => {
    const cwd = tempFolder({ 'driftline.yaml': 'pipelines: {}' });
    const server = await serve({ cwd });
    writeFileSync(join(cwd, 'driftline.yaml'), 'pipelnes: {}');
    process.kill(server.pid, 'SIGHUP');
    await until(async () => (await server.call('/v1/config')).json.status === 'refused');
    const { page } = await visit(server.url);
    expect(await textOf(page.getByRole('region', { name: 'Refused config' }))).toMatch(
      /still runs on the earlier one.*pipelnes/,
    );
    expect(await barriersOf(page)).toEqual([]);
  });
});

describeInBrowser('a dialog', () => {
  test('sends once on a double click, and keeps its question when somebody else silences first', async () => {
    const api = await startApi();
    await run(api, 'shop', 1, ['a', 'b']);
    const { page, requests } = await visit(`${api.url}/#view=run&pipeline=shop`);
    const dialog = page.getByRole('dialog');
    await button(page, 'Silence').dblclick();
    await api.post('/v1/silences', { pipeline: 'shop', node: 'a', duration: '1h' });
    await readAgain(page);
    await page.getByText('Silenced until').waitFor();
    expect(await dialog.getByRole('button').allInnerTexts()).toEqual(['Cancel', 'Silence']);
    await button(dialog, 'Silence').dblclick();
    await dialog.waitFor({ state: 'detached' });
    expect(requests.filter((url) => url.endsWith('/v1/silences?'))).toHaveLength(1);
  });

  test('accepts one finding from its run only as it was shown, and leaves the other open', async () => {
    const api = await startApi({ config: { rules: { columnMean: { fail: '50%' } } } });
    for (const scale of [1, 100])
      await api.run({ orders: `select i as id, ${scale} * i as price, ${scale} * i as tax from range(50) t(i)` });
    const { page, errors } = await visit(`${api.url}/#view=run&pipeline=shop`);
    const dialog = page.getByRole('dialog');
    const row = page.getByRole('row', { name: /mean of tax/ });
    await button(row, 'Accept').click();
    expect(await textOf(dialog.getByRole('list', { name: 'What closes' }))).toMatch(/^Failing ?orders .*mean of tax/);
    await api.run({ orders: 'select i as id, 100 * i as price, 9000 * i as tax from range(50) t(i)' });
    await button(dialog, 'Accept').click();
    await dialog.getByRole('alert').waitFor();
    expect(await textOf(dialog)).toContain('as run 3 of shop left them');
    expect((await api.get('/v1/audit')).json.items).toEqual([]);
    await button(dialog, 'Accept').click();
    await row.getByText('Closed').waitFor();
    const open = (await api.get('/v1/findings?status=open&rule=columnMean')).json.items;
    expect(open).toMatchObject([{ column: 'price' }]);
    expect(errors).toEqual([expect.stringContaining('409')]);
  });

  test('adds a silence on its own page, which lists it until it is ended', async () => {
    const api = await startApi();
    const { page } = await visit(`${api.url}/#view=silences`);
    const dialog = page.getByRole('dialog');
    await button(page, 'Add a silence').click();
    await dialog.getByLabel('Why').fill('moving house');
    await button(dialog, 'Silence').click();
    expect(await textOf(dialog.getByRole('alert'))).toBe('Fill in at least one field that says what to silence.');
    await dialog.getByLabel('Pipeline').fill('shop');
    await button(dialog, 'Silence').click();
    const row = page.getByRole('row', { name: /^pipeline shop/ }).filter({ hasText: 'moving house' });
    await row.waitFor();
    expect(await barriersOf(page)).toEqual([]);
    await button(row, 'End').click();
    await button(dialog, 'End it').click();
    await page.getByText('Nothing is silenced').waitFor();
    await page.getByRole('combobox', { name: 'Status' }).selectOption('Ended');
    await row.waitFor();
  });
});
