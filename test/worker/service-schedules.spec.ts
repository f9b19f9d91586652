import { driftline } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';
import { serve, until } from '../support/server.js';

test('a worker prunes on the schedule of its config', async () => {
  const server = await serve({ cwd: tempFolder({ 'driftline.yaml': 'retention: {schedule: "* * * * * *"}' }) });
  await until(() => server.logs.some((line) => line.includes('pruned the history')));
  expect(await server.stop()).toBe(0);
});

test('a schedule that is no cron expression stops the start, and is named by its line', async () => {
  const cwd = tempFolder({ 'driftline.yaml': 'pipelines:\n  shop:\n    schedule: hourly\n    nodes: {a: {table: a}}' });
  const { exit, stderr } = await driftline(['serve', '--role', 'worker'], { cwd });
  expect([exit, stderr]).toEqual([2, expect.stringContaining('driftline.yaml:3:5: "hourly" is not a schedule')]);
});
