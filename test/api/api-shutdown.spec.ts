import { jest } from '@jest/globals';
import { Dispatcher } from '#alerts';
import { AlerterModule } from '../../apps/alerter/src/index.js';
import { startHttp } from '../../apps/api/src/index.js';
import { WorkerModule } from '../../apps/worker/src/index.js';
import { startApi } from '../support/api.js';
import { until } from '../support/server.js';

test('the listener and the alerter stop while a scheduled job is still ending', async () => {
  const { runtime } = await startApi({ working: false, config: { retention: { schedule: '* * * * * *' } } });
  const stopping = new AbortController();
  const closeAlerter = jest.spyOn(Dispatcher.prototype, 'close');
  const options = { host: '127.0.0.1', port: 0, api: true, roles: [AlerterModule, WorkerModule.in()] };
  const server = await startHttp({ ...runtime, signal: stopping.signal }, options, {});

  // A job begins by claiming its tick.
  let release = () => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  const write = jest.spyOn(runtime.history, 'write').mockImplementation(() => held);
  await until(() => write.mock.calls.length > 0);

  stopping.abort();
  let isClosed = false;
  const closing = server.close().then(() => (isClosed = true));
  try {
    await until(() => fetch(`${server.url}/healthz`).then(() => false, Boolean), 5000);
    expect(closeAlerter).toHaveBeenCalled();
    expect(isClosed).toBe(false);
  } finally {
    release();
    await closing;
    write.mockRestore();
  }
});
