import { startApi } from '../support/api.js';

test.each([
  [true, 200, { status: 'degraded', stalled: ['lineage'] }],
  [false, 503, { code: 'consumer_stalled' }],
])('a stalled consumer shows in the probes of a process whose api is %s', async (api, status, json) => {
  const { runtime, get } = await startApi({ api });
  runtime.events.stalled = () => new Map(Object.entries({ lineage: true, diffs: false }));
  expect(await get('/readyz')).toMatchObject({ status, json });
  expect((await get('/metrics')).text).toContain('driftline_consumer_stalled{topic="lineage"} 1');
});
