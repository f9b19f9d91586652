import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Page } from 'playwright-core';
import { stringify } from 'yaml';
import { fragmentOf } from '#model';
import { startApi } from '../support/api.js';
import {
  barriersOf,
  button,
  describeInBrowser,
  link,
  pressByKeyboard,
  readAgain,
  textOf,
  visit,
} from '../support/browser.js';
import { driftline } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';
import { newProject } from '../support/project.js';
import { newReceiver } from '../support/receiver.js';
import { serve } from '../support/server.js';

const MARKUP = '</script><img src=x onerror="window.ran=1"><!--$&';
const PIPELINE = 'shop/eu #1 %';

const orders = (scale: number) => `
  select i as id, '${MARKUP}' as note, ['DE', 'JP'][1 + i % 2] as country, (1 + i % 50) * if(i % 2 = 1, ${scale}, 1) as price
  from range(200) t(i)`;

/** `raw` feeds `orders`, which feeds `revenue`. Past a `scale` of 1, the SQL of `orders` spoils Japan's prices. */
async function describedRun(folder: string, day: number, scale: number) {
  await writeParquet(join(folder, 'raw.parquet'), 'select 1 as id');
  await writeParquet(join(folder, 'orders.parquet'), orders(scale));
  await writeParquet(
    join(folder, 'revenue.parquet'),
    `select country as id, sum(price)::int as total from (${orders(scale)}) group by 1`,
  );
  const nodes = [
    { name: 'raw' },
    { name: 'orders', dependsOn: ['raw'], sql: `select price * ${scale}\nfrom raw` },
    { name: 'revenue', dependsOn: ['orders'] },
  ];
  return {
    pipeline: PIPELINE,
    id: `day-${day}`,
    startedAt: `2026-01-0${day}T02:00:00Z`,
    nodes: nodes.map((node) => ({ ...node, table: `${node.name}.parquet`, key: ['id'] })),
  };
}

const rowOf = (page: Page, table: string, index: number) =>
  textOf(page.getByRole('group', { name: table, exact: true }).locator('tbody tr').nth(index));
const verdictOf = (page: Page) => textOf(page.getByRole('region', { name: 'Verdict' }));

describeInBrowser('the pages of a server', () => {
  let server: Awaited<ReturnType<typeof serve>>;
  let alertLink: string;
  let runLink: string;

  beforeAll(async () => {
    const hook = await newReceiver();
    const config = { rules: { columnMean: { fail: '50%' } }, alerts: [{ channel: 'webhook', url: hook.url }] };
    const cwd = tempFolder({ 'driftline.yaml': stringify(config) });
    server = await serve({ cwd });
    for (const [index, scale] of [1, 1, 100].entries())
      await server.call('/v1/runs?wait=60', await describedRun(cwd, index + 1, scale));
    alertLink = (await hook.received(1))[0]!.body.pageUrl;
    runLink = `${server.url}/${fragmentOf({ view: 'run', pipeline: PIPELINE, run: 'day-3' })}`;
  });

  test("an alert's link leads to the cause, the lineage and every changed row, from this server alone", async () => {
    const { page, requests, errors } = await visit(alertLink);
    await link(page, 'See the lineage').click();
    await page.getByRole('heading', { name: 'Run day-3' }).waitFor();
    expect(await verdictOf(page)).toMatch(/^Failing .*against run day-2 The cause is orders: its SQL changed/);
    expect(await textOf(page.locator('.box.is-source'))).toBe('orders Source SQL changed');
    expect(await textOf(page.locator('.box.is-impacted'))).toBe('revenue Impacted 1 changed');
    expect(await textOf(page.locator('.box.is-unchanged'))).toBe('raw Unchanged 1 row');
    expect(await page.locator('.logic :is(del, ins)').allInnerTexts()).toEqual([
      '-select price * 1',
      '+select price * 100',
    ]);
    expect(await textOf(page.getByRole('list', { name: 'What happened' }))).toMatch(
      /multiplied by 100 .*country = 'JP'/,
    );
    expect(await rowOf(page, 'Changed columns', 0)).toBe('price 100 50%');
    expect(await rowOf(page, 'Statistics of price', 3)).toBe('Mean 25.5 1,313');
    expect(await rowOf(page, 'Changed rows', 0)).toBe('~ changed 1 2 → 200');

    await link(page, 'Show all 100 differing rows').click();
    expect(await rowOf(page, 'All differing rows', 0)).toBe(`~ changed 1 2 → 200 ${MARKUP} JP`);
    await button(page, 'Next').click();
    await page.getByRole('cell', { name: '51', exact: true }).waitFor();
    const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download CSV').click()]);
    expect(
      readFileSync(await download.path(), 'utf8')
        .trimEnd()
        .split('\r\n').length,
    ).toBeGreaterThan(100);

    expect(await barriersOf(page)).toEqual([]);
    expect(await page.evaluate('window.ran')).toBeUndefined();
    expect(errors).toEqual([]);
    expect(requests.filter((url) => !url.startsWith(`${server.url}/`))).toEqual([]);
  });

  test('two runs are compared, and the URL names the pair and the node', async () => {
    const { page, errors } = await visit(server.url);
    await link(page, /^The cause is orders/).waitFor();
    expect(await page.locator('.strip span').count()).toBe(3);
    expect(await barriersOf(page)).toEqual([]);
    await link(page, PIPELINE).click();
    expect(await rowOf(page, 'Runs', 1)).toMatch(/^OK day-2 .* Nothing changed\.$/);
    expect(await barriersOf(page)).toEqual([]);

    await link(page, 'Compare two runs').click();
    await page.getByRole('combobox', { name: 'Before' }).selectOption('day-1');
    await button(page, 'Swap the runs').click();
    await page.getByText('divided by 100').first().waitFor();
    await link(page, /^revenue/).click();
    const again = await visit(page.url());
    expect(await rowOf(again.page, 'Changed rows', 0)).toBe('~ changed JP 260000 → 2600');
    expect(await barriersOf(again.page)).toEqual([]);
    expect([...errors, ...again.errors]).toEqual([]);
  });

  test("a keyboard reaches a node's history, which marks the run that failed", async () => {
    const { page, errors } = await visit(runLink);
    await pressByKeyboard(page, page.locator('.box.is-impacted'));
    await page.getByRole('heading', { name: 'revenue' }).waitFor();
    await pressByKeyboard(page, page.locator('.box.is-source'));
    await page.getByRole('heading', { name: 'orders', exact: true }).waitFor();
    await pressByKeyboard(page, link(page, 'History'));
    const chart = page.locator('section', { has: page.getByRole('heading', { name: 'Mean of price' }) });
    await chart.locator('.dot.fail').waitFor();
    expect(await chart.locator('.dot').count()).toBe(3);
    await page.locator('.recharts-reference-line').nth(1).waitFor({ state: 'attached' });
    await pressByKeyboard(page, chart.locator('summary'));
    expect(await rowOf(page, 'Mean of price', 0)).toBe('day-3 3 Jan 2026, 02:00 1,313 Failing');
    expect(await barriersOf(page)).toEqual([]);
    expect(errors).toEqual([]);
  });

  test('a finding is silenced, the silence ended, and the run accepted', async () => {
    const { page } = await visit(runLink);
    const dialog = page.getByRole('dialog');
    const silences = async () => (await server.call('/v1/silences?active=true')).json.items;
    await button(page.getByRole('row', { name: /mean of price/ }), 'Silence').click();
    await dialog.getByLabel('Why').fill('known');
    expect(await barriersOf(page)).toEqual([]);
    await button(dialog, 'Silence').click();
    await button(page, /^Silenced until/).click();
    expect(await silences()).toMatchObject([
      { pipeline: PIPELINE, node: 'orders', rule: 'columnMean', column: 'price', comment: 'known' },
    ]);
    await button(dialog, 'End it').click();
    await button(page, /^Silenced until/).waitFor({ state: 'detached' });
    expect(await silences()).toEqual([]);

    await button(page, 'Accept this run').click();
    await button(dialog, 'Accept').click();
    await page.getByText('Accepted', { exact: true }).waitFor();
    expect((await server.call('/v1/incidents')).json.items).toMatchObject([{ resolution: 'accepted' }]);
  });
});

describeInBrowser("the charts of a node's batches", () => {
  test('a finding leads to its measure, with the usual range and the bad run marked, and the URL holds a choice', async () => {
    const api = await startApi();
    for (const days of [1, 2, 3, 4, 5])
      await api.run({
        orders: `select i as id, (10 + i % 5) * if(i >= 400, 100, 1) as price, ['', 'JP'][1 + i % 2] as country from range(${100 * days}) t(i)`,
      });
    const { page, errors } = await visit(`${api.url}/#view=run&pipeline=shop`);
    await link(page, 'See the chart').click();
    const chart = page.locator('section', { has: page.getByRole('heading', { name: 'Each batch: price, median' }) });
    await chart.locator('.dot.fail').waitFor();
    expect([await chart.locator('.dot').count(), await chart.locator('.recharts-area-area').count()]).toEqual([4, 1]);
    await chart.locator('summary').click();
    expect(await rowOf(page, 'Each batch: price, median', 0)).toMatch(/^5 .* 1,200 \d\.\d+ to \d\d\.\d+ Failing$/);
    expect(await barriersOf(page)).toEqual([]);

    await page.getByRole('combobox', { name: 'Column' }).selectOption('country');
    await page.getByRole('combobox', { name: 'Measure' }).selectOption({ label: "Is ''" });
    const again = await visit(page.url());
    await again.page.getByRole('heading', { name: 'Each batch: price, median' }).waitFor();
    await again.page.locator('summary').first().click();
    expect(await rowOf(again.page, "Each batch: country is ''", 0)).toMatch(/ 50% /);
    expect([...errors, ...again.errors]).toEqual([]);
  });
});

describeInBrowser('the pages in other states', () => {
  test('each says what to do next: no token, no runs, no such run, no worker, a read token, no server', async () => {
    const api = await startApi({ env: { DRIFTLINE_TOKENS: 'write:w-secret,read:r-secret' }, working: false });
    const { page } = await visit(api.url);
    const signIn = async (token: string) => {
      await page.getByLabel('Token').fill(token);
      await page.keyboard.press('Enter');
    };
    await signIn('wrong');
    await page.getByText('does not know that token').waitFor();
    expect(await barriersOf(page)).toEqual([]);
    await signIn('r-secret');
    expect(await textOf(page.locator('.empty'))).toMatch(/^No runs yet Run driftline check/);

    await page.goto(`${api.url}/#view=run&pipeline=shop&run=7`);
    expect(await textOf(page.getByRole('alert'))).toMatch(/shop.*Try again$/);
    await writeParquet(join(api.folder, 'a.parquet'), 'select 1 as id');
    const nodes = [
      { name: 'a', table: 'a.parquet' },
      { name: 'b', status: 'failed' },
    ];
    await api.post('/v1/runs', { pipeline: 'shop', id: '7', nodes }, { authorization: 'Bearer w-secret' });
    await button(page, 'Try again').click();
    await page.getByText('being checked. If this lasts, see that a worker is running.').waitFor();
    api.work();
    expect(await verdictOf(page)).toMatch(/The cause is b/);

    await page.getByText('Accepting or silencing needs the role “write”.').waitFor();
    await api.close();
    await link(page, 'Compare').click();
    expect(await textOf(page.getByRole('alert'))).toMatch(
      /^The server does not answer\. See that "driftline serve" is running/,
    );
  });

  test('the latest run stays while it is accepted, and a node that failed in it keeps its columns', async () => {
    const api = await startApi();
    await writeParquet(join(api.folder, 'a.parquet'), 'select 1 as id, 2 as price');
    const run = (id: string, status: string) =>
      api.post('/v1/runs?wait=60', { pipeline: 'shop', id, nodes: [{ name: 'a', table: 'a.parquet', status }] });
    await run('1', 'success');
    await run('2', 'failed');
    const { page, errors } = await visit(`${api.url}/#view=run&pipeline=shop&run=`);
    await button(page, 'Accept this run').waitFor();
    await run('3', 'failed');
    await Promise.all([page.waitForResponse(/runs\/(2|latest)\?/), readAgain(page)]);
    await button(page, 'Accept this run').click();
    await button(page.getByRole('dialog'), 'Accept').click();
    await page.getByText('Accepted', { exact: true }).waitFor();
    expect(await textOf(page.getByRole('heading', { level: 1 }))).toBe('Run 2');

    await link(page, 'History').click();
    await page.getByRole('combobox', { name: 'Column' }).selectOption('price');
    await page.getByRole('combobox', { name: 'Measure' }).selectOption('mean');
    await page.getByRole('heading', { name: 'Mean of price' }).waitFor();
    expect(errors).toEqual([]);

    // A browser takes this name out of the path, and the answer is no run.
    await page.goto(`${api.url}/#view=run&pipeline=shop&run=.`);
    await page.getByText('This page broke').waitFor();
    await page.goBack();
    await page.getByRole('heading', { name: 'Mean of price' }).waitFor();
  });

  test('a lineage of 500 nodes opens on the fault, shows them all, and finds one by name', async () => {
    const api = await startApi();
    const nodes = Array.from({ length: 500 }, (_, index) => ({
      name: index === 0 ? 'constructor' : `node_${index}`,
      dependsOn: index < 25 ? [] : [`node_${index - 25}`, `node_${index - 1 - ((index * 7) % 24)}`, 'constructor'],
      status: index === 260 ? 'failed' : 'success',
    }));
    await api.run({}, { nodes: nodes.map((node) => ({ ...node, status: 'success' })) });
    await api.run({}, { nodes });
    const { page, errors } = await visit(`${api.url}/#view=run&pipeline=shop`);
    expect(await textOf(page.locator('.box.is-source'))).toBe('node_260 Source failed');
    expect(await page.locator('.box').count()).toBeLessThan(30);
    await button(page, 'Show all nodes').click();
    await page.locator('.react-flow__minimap-node').nth(499).waitFor({ state: 'attached' });
    await page.locator('.box.is-source').click();
    expect(await barriersOf(page)).toEqual([]);
    await page.getByLabel('Find a node').fill('_499');
    await link(page, 'node_499').click();
    await page.getByRole('heading', { name: 'node_499' }).waitFor();
    expect(errors).toEqual([]);
  });
});

describeInBrowser('--html', () => {
  test("check writes the run's view as one file, which asks for nothing", async () => {
    const { folder: cwd } = await newProject('', { rules: { columnMean: { fail: '50%' } } });
    const exits = [];
    for (const [index, scale] of [1, 100].entries()) {
      const run = join(cwd, 'run.json');
      writeFileSync(run, JSON.stringify(await describedRun(cwd, index + 1, scale)));
      exits.push((await driftline(['check', '--run', run, '--html', 'out/run.html'], { cwd })).exit);
    }
    expect(exits).toEqual([0, 1]);
    const url = pathToFileURL(join(cwd, 'out/run.html')).href;
    const { page, requests, errors } = await visit(url);
    expect(await verdictOf(page)).toMatch(/^Failing .* The cause is orders/);
    expect(await rowOf(page, 'Statistics of price', 3)).toBe('Mean 25.5 1,313');
    await page.locator('.box.is-impacted').click();
    await page.getByRole('cell', { name: 'JP' }).waitFor();
    expect(await barriersOf(page)).toEqual([]);
    expect([requests, errors]).toEqual([[url], []]);
  });

  test("review writes each edit with its rows, and a value's HTML as text", async () => {
    const cwd = tempFolder();
    for (const [side, note] of Object.entries({ prod: 'old', dev: MARKUP })) {
      const sql = `select 1 as id, '${note}' as note`;
      await writeParquet(join(cwd, `${side}.parquet`), sql);
      const nodes = [{ name: 'notes', sql, table: `${side}.parquet`, key: ['id'] }];
      writeFileSync(join(cwd, `${side}.json`), JSON.stringify({ pipeline: 'shop', nodes }));
    }
    expect((await driftline(['review', 'prod.json', 'dev.json', '--html', 'r.html'], { cwd })).exit).toBe(1);
    const url = pathToFileURL(join(cwd, 'r.html')).href;
    const { page, requests, errors } = await visit(url);
    expect(await textOf(page.getByRole('heading', { level: 1 }))).toContain('Data changes in 1 table');
    expect(await rowOf(page, 'Changed rows', 0)).toContain(MARKUP);
    expect([await barriersOf(page), requests, errors]).toEqual([[], [url], []]);
  });

  test('a table with a bad measure keeps its distributions', async () => {
    const measures = { total: { sql: 'sum(nothing)' } };
    const { folder: cwd } = await newProject('', { pipelines: { [PIPELINE]: { nodes: { orders: { measures } } } } });
    for (const [index, scale] of [1, 100].entries()) {
      writeFileSync(join(cwd, 'run.json'), JSON.stringify(await describedRun(cwd, index + 1, scale)));
      expect((await driftline(['check', '--run', 'run.json', '--html', 'run.html'], { cwd })).exit).toBe(2);
    }
    const { page } = await visit(pathToFileURL(join(cwd, 'run.html')).href);
    await page.locator('.box[title=orders]').click();
    expect(await rowOf(page, 'Statistics of price', 3)).toBe('Mean 25.5 1,313');
  });

  test('rows matched by position show a column named row, and a sorted list starts at its top', async () => {
    const cwd = tempFolder();
    const table = (value: number) =>
      `select ${value} as "row", ${Array.from({ length: 11 }, (_, at) => `${value} as c${at}`).join(', ')}`;
    await writeParquet(join(cwd, 'a.parquet'), table(7));
    await writeParquet(join(cwd, 'b.parquet'), table(8));
    await driftline(['diff', 'a.parquet', 'b.parquet', '--mode', 'position', '--html', 'd.html'], { cwd });
    const { page } = await visit(pathToFileURL(join(cwd, 'd.html')).href);
    expect(await rowOf(page, 'Changed rows', 0)).toBe(`~ changed 1${' 7 → 8'.repeat(12)}`);
    await button(page, 'Next').click();
    await button(page, 'Column').click();
    expect(await textOf(page.getByRole('status'))).toBe('1–10 of 12');
  });

  test("diff writes the table's view, with a value's HTML as text, and never over a table", async () => {
    const cwd = tempFolder();
    await writeParquet(join(cwd, 'a.parquet'), `${orders(1)} where i > 0`);
    await writeParquet(join(cwd, 'b.parquet'), `select *, true as gift from (${orders(1)})`);
    const refused = await driftline(['diff', '--html', 'a.parquet', 'a.parquet', 'b.parquet'], { cwd });
    expect([refused.exit, refused.stderr]).toEqual([2, expect.stringContaining('ends in .html')]);
    expect((await driftline(['diff', 'a.parquet', 'b.parquet', '--key', 'id', '--html', 'd.html'], { cwd })).exit).toBe(
      1,
    );
    const { page, requests, errors } = await visit(pathToFileURL(join(cwd, 'd.html')).href);
    expect(await rowOf(page, 'Added rows', 0)).toBe(`+ added 0 ${MARKUP} DE 1`);
    expect(await rowOf(page, 'Schema changes', 0)).toBe('+ added gift BOOLEAN');
    expect(await textOf(page.getByText(/^Filter: /))).toBe(
      'Filter: none. Excluded columns: none. Tolerance: rtol 1e-12 (1e-6 in single precision), atol 1e-12.',
    );
    expect(await barriersOf(page)).toEqual([]);
    expect([requests.length, errors, await page.evaluate('window.ran')]).toEqual([1, [], undefined]);
  });
});
