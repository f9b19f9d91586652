import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { describeInBrowser } from '../support/browser.js';
import { driftline, start } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';

const DAY_MS = 86_400_000;
const children: ReturnType<typeof start>[] = [];

afterEach(() => {
  for (const child of children.splice(0)) child.kill('SIGKILL');
});

/** Starts the demo on a free port, and waits for a line of its output that holds `words` and the address. */
async function demoUntil(words: string, env = {}) {
  const child = start(['demo', '--serve', '--port', '0'], { cwd: tempFolder(), env });
  children.push(child);
  const [stderr, exited] = [text(child.stderr), once(child, 'exit')];
  for await (const line of createInterface(child.stdout)) {
    if (!line.includes(words)) continue;
    const [url] = /http:\S+/.exec(line)!;
    return {
      items: async (path: string) => ((await (await fetch(url + path)).json()) as { items: any[] }).items,
      async interrupt() {
        child.kill('SIGINT');
        return { exit: (await exited)[0], stderr: await stderr };
      },
    };
  }
  throw new Error(`The demo ended: ${await stderr}`);
}

// It needs no browser, but a month of checks is too slow for the tests that need nothing.
describeInBrowser('demo --serve', () => {
  test('holds the shop’s five incidents on their own days and a first page to read, in a history of its own', async () => {
    // Driftline refuses each of these values if it reads them.
    const env = { DRIFTLINE_DATABASE_URL: 'not a url', DRIFTLINE_SNAPSHOT_URL: 'nowhere://snapshots' };
    const before = new Date().toISOString().slice(0, 10);
    const demo = await demoUntil('The month is ready', env);

    const runs = (await demo.items('/v1/pipelines/shop/runs?limit=50')).toReversed();
    expect(runs).toHaveLength(30);
    expect([before, new Date().toISOString().slice(0, 10)]).toContain(runs.at(-1).id);
    const dayOf = (time: string | null) => time && Math.floor((Date.parse(time) - Date.parse(runs[0].id)) / DAY_MS);
    expect(runs.filter(({ status }) => status !== 'ok').map(({ id }) => dayOf(id))).toEqual([6, 7, 12, 17, 23, 29]);

    const incidents = (await demo.items('/v1/incidents?pipeline=shop')).toReversed();
    expect(
      incidents.map((one) => [one.source, one.owner, dayOf(one.openedAt), dayOf(one.resolvedAt), one.resolution]),
    ).toEqual([
      ['customers', 'crm', 6, 8, 'mended'],
      ['revenue', 'finance', 12, 13, 'mended'],
      ['products', 'catalogue', 17, 17, 'accepted'],
      ['visits', 'ingestion', 23, 24, 'mended'],
      ['orders', 'analytics', 29, null, null],
    ]);
    expect(runs.at(-1).summary).toMatch(/^The cause is orders: line 2 .*multiplied by 100/);
    expect(runs.at(-1).summary).toMatch(
      /It reached sales in category_sales; revenue in revenue; .* in finance_report\./,
    );

    expect((await demo.items('/v1/attention')).map((row) => `${row.status} ${row.pipeline} ${row.owner}`)).toEqual([
      'fail shop analytics',
      'stopped ad_clicks marketing',
      'warn deliveries logistics',
      'ok newsletter marketing',
      'ok payouts finance',
      'ok support support',
    ]);

    const support = await demo.items('/v1/pipelines/support/runs');
    expect(support.map(({ status }) => status)).toEqual(['ok', 'ok', 'ok', 'ok', 'ok']);
    for (const node of ['visits', 'raw_orders']) {
      const [latest] = await demo.items(`/v1/pipelines/shop/nodes/${node}/metrics/rows`);
      expect(latest.raised).toBeNull();
      expect(latest.band).toBeTruthy();
    }
    const batches = (await demo.items('/v1/pipelines/shop/nodes/visits/metrics/batch.rows?limit=30')).toReversed();
    const outside = batches.filter(({ value, band }) => band && (value < band.low || value > band.high));
    expect(outside.map(({ runId, raised }) => [dayOf(runId), raised])).toEqual([[23, 'fail']]);
    expect(await demo.interrupt()).toEqual({ exit: 0, stderr: '' });
  }, 240_000);

  test('stops cleanly while the month is being checked', async () => {
    const demo = await demoUntil('Checking a month');
    expect(await demo.items('/v1/incidents')).toEqual([]);
    expect(await demo.interrupt()).toEqual({ exit: 0, stderr: '' });
  });

  test.each([
    [['--port', '0'], '--port needs --serve'],
    [['--serve', '--store', 'mine'], 'Leave --store out'],
  ])('refuses %j', async (args, message) => {
    const { exit, stderr } = await driftline(['demo', ...args], { cwd: tempFolder() });
    expect(exit).toBe(2);
    expect(stderr).toContain(message);
  });
});
