import { judgeNode } from '#rules';
import { AUTO, replay, scoreOf, seriesOf } from '../../bench/rules-series.js';
import { startApi } from '../support/api.js';
import { findingsOf, newProject, orders } from '../support/project.js';

const usual = (day: number) => (day % 7 > 4 ? 600 : 1000) + ((day * 7) % 11);
const rules = { rowCount: { fail: 'auto' } };
const FAIL = ['fail t rowCount'];

test('auto catches 90% of planted incidents, with under 1 false alarm in 100 clean runs', () => {
  const replays = Array.from({ length: 16 }, (_, seed) =>
    replay(judgeNode, seriesOf(seed + 1, (1 + (seed % 8)) / 100), AUTO),
  );
  const { caught, falseAlarms } = scoreOf(replays);
  expect(caught).toBeGreaterThanOrEqual(90);
  expect(falseAlarms).toBeLessThan(1);
});

test('auto is quiet at first, holds a standing incident, lets it mend, and starts anew on accept', async () => {
  const shop = await newProject('', { rules });
  let day = 0;
  const run = async (factor = 1) => findingsOf(await shop.run({ t: orders(usual(day++) * factor) }));
  while (day < 15) expect(await run(day === 3 ? 3 : 1)).toEqual([]);
  while (day < 20) expect(await run(2)).toEqual(FAIL);
  expect(await run()).toEqual([]);
  expect(await run(2)).toEqual(FAIL);
  await shop.accept(day);
  expect(await run(2)).toEqual([]);
}, 60_000);

test('auto learns from the days that a fixed rule flagged, and the API gives its band under either', async () => {
  const api = await startApi();
  const flagged = [];
  for (let day = 0; day < 19; day++) flagged.push(...findingsOf(await api.run({ t: orders(usual(day)) })));
  expect(flagged).toContain('warn t rowCount');
  const points = async (metric = 'rows') => (await api.get(`/v1/pipelines/shop/nodes/t/metrics/${metric}`)).json.items;
  const [{ band: underFixed }] = await points();
  api.runtime.config.rules = { rowCount: { fail: 'auto' } };
  expect(findingsOf(await api.run({ t: orders(usual(19)) }))).toEqual([]);
  const { findings } = await api.run({ t: orders(1000) });
  expect(await points('rows?limit=3')).toMatchObject([
    { value: 1000, raised: 'fail', band: findings[0].band },
    { raised: null },
    { band: underFixed },
  ]);
  expect((await points()).at(-1).band).toBeNull();
  expect((await points('freshness'))[0].value).toBe(0);
  expect((await points('measures.absent'))[0].value).toBeNull();
  expect((await points('rows?segment={"country":"JP"}'))[0].value).toBeNull();
}, 60_000);
