import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { Page } from 'playwright-core';
import { stringify } from 'yaml';
import { barriersOf, button, link, textOf, visit } from '../support/browser.js';
import { newPostgresDatabase, postgresUrl } from '../support/databases.js';
import { kafkaBrokers } from '../support/event-logs.js';
import { tempFolder } from '../support/folders.js';
import { describeIf } from '../support/needs.js';
import { signIn, startProvider } from '../support/oidc.js';
import { writeParquet } from '../support/parquet.js';
import { newReceiver } from '../support/receiver.js';
import { serve, until, type Server } from '../support/server.js';

const TOKEN = 'the-token-of-the-scheduler-0123456789';
const PIPELINE = 'sales-99';
const EMAIL = 'buyer@example.com';

const hoursAgo = (hours: number) => new Date(Date.now() - hours * 3_600_000).toISOString();
const teamOf = (owner: string) =>
  stringify({ pipelines: Object.fromEntries(Array.from({ length: 100 }, (_, at) => [`${owner}-${at}`, { owner }])) });
const rowsOf = (page: Page) => page.getByRole('list', { name: 'Pipelines' }).getByRole('listitem');

/** Past a `scale` of 1 it has two faults: `orders` spoils the prices that `revenue` sums, and `refunds` fails. */
async function salesRun(folder: string, scale: number) {
  const orders = `select i as id, '${EMAIL}' as email, (1 + i % 50) * ${scale} as price from range(200) t(i)`;
  await writeParquet(join(folder, 'orders.parquet'), orders);
  await writeParquet(
    join(folder, 'revenue.parquet'),
    `select id % 5 as id, sum(price)::int as price from (${orders}) group by 1`,
  );
  const nodes = [
    {
      name: 'orders',
      table: 'orders.parquet',
      key: ['id'],
      sql: `select id, email, price * ${scale} as price from raw`,
    },
    { name: 'revenue', table: 'revenue.parquet', key: ['id'], dependsOn: ['orders'] },
    { name: 'refunds', status: scale > 1 ? 'failed' : 'success' },
  ];
  return { pipeline: PIPELINE, id: `x${scale}`, nodes };
}

const hasAll = process.env.TEST_CHROMIUM && postgresUrl && kafkaBrokers;

describeIf(hasAll, 'Chromium, PostgreSQL and Kafka', 'a morning on call, with two teams and 200 pipelines', () => {
  let server: Server;
  let alertLink: string;
  const call = (path: string, body?: object) => server.call(path, body, { authorization: `Bearer ${TOKEN}` });
  const post = async (run: object) => expect((await call('/v1/runs?wait=120', run)).status).toBe(200);

  async function visitAs(person: string, url: string) {
    const tab = await visit(url);
    await signIn(tab.page, person);
    // Being asked to sign in is logged as an error.
    tab.errors.length = 0;
    return tab;
  }

  beforeAll(async () => {
    const provider = await startProvider({ ana: ['sales'], ben: ['growth'], cleo: ['analysts'] });
    const hook = await newReceiver();
    const groups = [
      { name: 'sales', role: 'write', owners: 'sales' },
      { name: 'growth', role: 'write', owners: 'growth' },
      { name: 'analysts', role: 'read', pipelines: '*' },
    ];
    const cwd = tempFolder({
      'driftline.yaml': stringify({
        include: ['sales.yaml', 'growth.yaml'],
        rules: { columnMean: { fail: '50%' } },
        alerts: [{ channel: 'webhook', url: hook.url }],
        access: { oidc: provider.oidc, groups, tokens: [{ name: 'scheduler', token: '${TOKEN}', role: 'admin' }] },
      }),
      'sales.yaml': teamOf('sales'),
      'growth.yaml': teamOf('growth'),
    });
    const env = {
      ...provider.env,
      TOKEN,
      DRIFTLINE_DATABASE_URL: await newPostgresDatabase(),
      DRIFTLINE_KAFKA_BROKERS: kafkaBrokers,
      DRIFTLINE_KAFKA_PREFIX: `test-${randomUUID()}.`,
      DRIFTLINE_KAFKA_PARTITIONS: '2',
    };
    server = await serve({ cwd, env });

    // The bulk have one run with no table. The last of `growth` ran hourly until two days ago.
    const nodes = [{ name: 'load' }];
    const bulk = ['sales', 'growth'].flatMap((team) => Array.from({ length: 99 }, (_, at) => `${team}-${at}`));
    await pLimit(20).map(bulk, (pipeline) => post({ pipeline, id: '1', nodes }));
    for (let hours = 62; hours > 50; hours--)
      await post({ pipeline: 'growth-99', id: `${hours}`, startedAt: hoursAgo(hours), nodes });
    for (const scale of [1, 100]) await post(await salesRun(cwd, scale));
    alertLink = (await until(() => hook.requests.find(({ body }) => body.source === 'orders'))).body.pageUrl;
  }, 240_000);

  test('the other team sees its own pipelines, and nothing of the incident', async () => {
    const { page } = await visitAs('ben', server.url);
    await page.getByText('1 of 100 needs attention').waitFor();
    expect(await textOf(rowsOf(page).first())).toMatch(/^Stopped growth-99 growth 2 days ago No run since/);
    expect(await textOf(page.getByRole('main'))).not.toContain('sales');
    await page.goto(alertLink);
    await page.getByRole('alert').waitFor();
    expect(await textOf(page.getByRole('main'))).not.toMatch(/orders|price/);
  });

  test('a reader sees every pipeline and the cause, and is offered no action and no rows', async () => {
    const { page, errors } = await visitAs('cleo', server.url);
    await page.getByText('2 of 200 need attention').waitFor();
    expect((await rowsOf(page).locator('.badge').allInnerTexts()).slice(0, 3)).toEqual(['Failing', 'Stopped', 'OK']);
    await button(page, 'Show more').click();
    await rowsOf(page).nth(199).waitFor();

    const actions = page.getByRole('main').getByRole('button', { name: /Accept|Silence|Download/i });
    await page.goto(alertLink);
    await page.getByText('Accepting or silencing needs the role “write”.').waitFor();
    expect(await actions.count()).toBe(0);
    await link(page, 'See the lineage').click();
    await page.getByText('Seeing rows and distributions needs the role “rows”.').waitFor();
    await page.getByText('Accepting or silencing needs').waitFor();
    expect([await actions.count(), await page.getByText(/differing rows|^Changed rows/).count()]).toEqual([0, 0]);
    expect(await page.content()).not.toContain(EMAIL);
    expect(errors).toEqual([]);
  });

  test('the person on call finds the fault, accepts one of its two incidents, and signs out of every tab', async () => {
    const { page, errors } = await visitAs('ana', server.url);
    await page.getByText('1 of 100 needs attention').waitFor();
    expect(await textOf(page.getByRole('banner'))).toContain('ana');
    expect(await textOf(rowsOf(page).first())).toMatch(/^Failing sales-99 sales .* The cause is .* 1 more incident$/);
    expect(await barriersOf(page)).toEqual([]);

    const tab = await page.context().newPage();
    await tab.goto(alertLink);
    await tab.getByRole('heading', { name: 'Incident at orders' }).waitFor();
    expect(await textOf(tab.getByRole('region', { name: 'Verdict' }))).toMatch(/^Failing .* The cause is orders/);
    expect(await textOf(tab.getByRole('region', { name: 'Cause orders' }))).toContain('price');
    expect(await textOf(tab.locator('.reached'))).toBe('revenue sales price');
    expect(await barriersOf(tab)).toEqual([]);

    const dialog = tab.getByRole('dialog');
    await button(tab, 'Accept this incident').click();
    expect(await textOf(dialog.getByText(/^This closes/))).toMatch(/the incident at orders\.$/);
    expect(await textOf(dialog.locator('summary'))).toBe('1 finding at refunds will stay open');
    const named = await dialog.getByRole('list', { name: 'What closes' }).getByRole('listitem').count();
    await dialog.getByLabel('Why').fill('Prices are in cents from today');
    expect(await barriersOf(tab)).toEqual([]);
    await button(dialog, 'Accept').click();
    await tab.getByRole('list', { name: 'Timeline' }).getByText('Prices are in cents from today').waitFor();
    expect(await textOf(tab.getByRole('region', { name: 'Verdict' }))).toMatch(/^Accepted /);
    expect((await call('/v1/findings?status=resolved')).json.items).toHaveLength(named);
    expect((await call('/v1/incidents?status=open')).json.items).toMatchObject([{ source: 'refunds' }]);

    await link(tab, 'Audit').click();
    expect(await textOf(tab.getByRole('row', { name: /sales-99/ }))).toMatch(
      /ana.* sales-99 Accepted .*orders.* Prices are in cents from today$/,
    );
    expect(await barriersOf(tab)).toEqual([]);
    const other = await visitAs('ben', tab.url());
    await other.page.getByText('Nothing is recorded').waitFor();

    await page.reload();
    expect(await textOf(rowsOf(page).first())).toMatch(/^Failing .*sales-99.* The cause is refunds/);
    expect(errors).toEqual([]);
    await button(page, 'Sign out').click();
    await tab.getByText(PIPELINE).first().waitFor({ state: 'detached' });
    await tab.getByText('Sign in').first().waitFor();
  });
});
