import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { stringify } from 'yaml';
import { startApi, type Api } from '../support/api.js';
import { describeDatabases } from '../support/databases.js';
import { tempFolder } from '../support/folders.js';
import { describeIf } from '../support/needs.js';
import { orders } from '../support/project.js';
import { until } from '../support/server.js';

const { TEST_PROMETHEUS, TEST_PROMTOOL } = process.env;
const ORDERS = 'pipeline="shop",environment="default",node="orders"';
const USERS = 'pipeline="shop",environment="default",node="users"';

const scraped = async (api: Api) => (await api.get('/metrics')).text.split('\n');

async function loseRows(api: Api) {
  for (const rows of [1000, 300]) await api.run({ orders: orders(rows), users: orders(7) });
}

describeDatabases('metrics', (newDatabaseUrl) => {
  let api: Api;
  let databaseUrl: string;
  beforeAll(async () => {
    databaseUrl = await newDatabaseUrl();
    const earlier = await startApi({ databaseUrl });
    await loseRows(earlier);
    await earlier.close();
    api = await startApi({ databaseUrl, folder: earlier.folder, working: false });
  });

  test('each node has its series right after a restart', async () => {
    expect(await scraped(api)).toEqual(
      expect.arrayContaining([
        `driftline_table_rows{${ORDERS}} 300`,
        `driftline_open_findings{${ORDERS}} 1`,
        `driftline_open_findings{${USERS}} 0`,
        `driftline_changed_rows{${ORDERS},change="removed"} 700`,
        `driftline_last_run_timestamp_seconds{${USERS}} 1767312000`,
        `driftline_open_findings_by_rule{${ORDERS},rule="rowCount",severity="fail"} 1`,
        'driftline_pipeline_status{pipeline="shop",environment="default",status="fail"} 1',
        'driftline_pipeline_last_run_timestamp_seconds{pipeline="shop",environment="default"} 1767312000',
        'driftline_omitted_nodes 0',
      ]),
    );
  });

  test('requests are counted by route pattern, so names add no series', async () => {
    for (const name of ['a', 'b']) await Promise.all([api.get(`/v1/pipelines/${name}/runs`), api.get(`/${name}`)]);
    expect(await scraped(api)).toEqual(
      expect.arrayContaining([
        'driftline_http_request_duration_seconds_count{method="GET",route="/v1/pipelines/:pipeline/runs",status="200"} 2',
        'driftline_http_request_duration_seconds_count{method="other",route="none",status="404"} 2',
      ]),
    );
  });

  test('work that waits shows as lag and as the age of the outbox', async () => {
    await api.post('/v1/runs', { pipeline: 'late', nodes: [{ name: 'a', table: 'users.parquet' }] });
    const lines = await scraped(api);
    expect(lines).toContain('driftline_queue_lag_messages{topic="driftline.work.snapshots"} 1');
    expect(lines).toContain('driftline_pipeline_pending_runs{pipeline="late",environment="default"} 1');
    expect(
      Number(lines.find((line) => line.startsWith('driftline_outbox_age_seconds'))!.split(' ')[1]),
    ).toBeGreaterThan(0);
  });

  test('nodes past the limit are counted and have no series', async () => {
    const env = { DRIFTLINE_MAX_METRIC_NODES: '1' };
    const lines = await scraped(await startApi({ databaseUrl, folder: api.folder, env, working: false }));
    expect(lines.filter((line) => /^driftline_(table_rows|omitted_nodes)/.test(line))).toEqual([
      `driftline_table_rows{${ORDERS}} 300`,
      'driftline_omitted_nodes 1',
    ]);
  });
});

test('a scrape answers although the brokers never do', async () => {
  const api = await startApi();
  api.runtime.events.lag = () => new Promise(() => {});
  expect(await scraped(api)).toEqual(
    expect.arrayContaining(['driftline_source_up{source="events"} 0', 'driftline_source_up{source="history"} 1']),
  );
});

describeIf(TEST_PROMETHEUS, 'Prometheus', 'metrics in Prometheus', () => {
  const ODD_NAME = 'a "b" \\ é';
  let api: Api;
  beforeAll(async () => {
    api = await startApi();
    await loseRows(api);
    await api.run({ orders: orders(1) }, { pipeline: ODD_NAME });
  });

  test('promtool finds no fault', async () => {
    const input = (await api.get('/metrics')).text;
    const { status, stderr } = spawnSync(TEST_PROMTOOL!, ['check', 'metrics'], { input, encoding: 'utf8' });
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  });

  test('Prometheus scrapes them', async () => {
    const job = {
      job_name: 'driftline',
      scrape_interval: '1s',
      static_configs: [{ targets: [new URL(api.url).host] }],
    };
    const folder = tempFolder({ 'prometheus.yml': stringify({ scrape_configs: [job] }) });
    const prometheus = spawn(TEST_PROMETHEUS!, [
      `--config.file=${join(folder, 'prometheus.yml')}`,
      `--storage.tsdb.path=${join(folder, 'data')}`,
      '--web.listen-address=127.0.0.1:0',
    ]);
    const exited = once(prometheus, 'exit');
    try {
      const logs: string[] = [];
      createInterface(prometheus.stderr).on('line', (line) => logs.push(line));
      const address = await until(() => /Listening on.* address=(\S+)/.exec(logs.join('\n'))?.[1]);
      const series = await until(async () => {
        const response = await fetch(`http://${address}/api/v1/query?query=sort(driftline_table_rows)`);
        const found = response.ok ? ((await response.json()) as any).data.result : [];
        return found.length > 0 && found;
      });
      expect(series.map(({ metric, value }: any) => [metric.pipeline, metric.node, value[1]])).toEqual([
        [ODD_NAME, 'orders', '1'],
        ['shop', 'users', '7'],
        ['shop', 'orders', '300'],
      ]);
    } finally {
      prometheus.kill();
      await exited;
    }
  });
});
