import { NO_ROWS, PipelineConfig, type PastState, type RuleLevel } from '#model';
import { judgeNode } from '#rules';
import { startApi } from '../support/api.js';
import { findingsOf, newProject, orders } from '../support/project.js';

const usual = (day: number) => (day % 7 > 4 ? 600 : 1000) + ((day * 7) % 11);
const FAIL = ['fail t measures.revenue'];
/** Only the measure watches the table's size. */
const withRevenue = (thresholds: object) => ({
  shop: {
    rules: { rowCount: 'off', rowsRemoved: 'off' },
    nodes: { t: { measures: { revenue: { sql: 'count(*)', ...thresholds } } } },
  },
});

/** Seventy days of revenue, with growth, weekends and noise. Four of them are out by a quarter to three quarters. */
function seriesOf(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1);
  const random = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const [growth, weekend, noise] = [0.02 * random(), 0.3 + 0.6 * random(), (1 + (seed % 4)) / 100];
  return Array.from({ length: 70 }, (_, day) => {
    const isFault = day > 20 && day % 13 === 0;
    const factor = isFault ? 1 + Math.sign(random() - 0.5) * (0.25 + 0.5 * random()) : 1;
    const value = 1e4 * (1 + growth * day) * (day % 7 > 4 ? weekend : 1) * (1 + noise * normal()) * factor;
    return { startedAt: new Date(Date.UTC(2026, 0, 5 + day)).toISOString(), value, isFault };
  });
}

/** Each day after the first fortnight, with whether it raised a finding. */
function replay(days: ReturnType<typeof seriesOf>) {
  const levels = [{ path: 'shop', rules: { 'measures.revenue': { fail: 'auto' } } }] as RuleLevel[];
  const states: PastState[] = [];
  const judged = days.map(({ startedAt, value, isFault }) => {
    const profile = { ...NO_ROWS, rows: 1, measures: { revenue: { sql: 'sum(amount)', value } } };
    const after = { node: { name: 't', status: 'success' as const }, profile, startedAt, outcome: null };
    const evidence = { before: states.at(-1) ?? null, after, diff: { logic: [], table: null }, key: [], exclude: [] };
    const raised = judgeNode(evidence, levels, { preceding: null, open: [], states });
    states.push({ ...after, accepted: false, outcome: { rows: null, baseline: null, changedAt: startedAt, raised } });
    return { isFault, isRaised: raised.length > 0 };
  });
  return judged.slice(14);
}

test("auto on a user's measure catches 90% of planted faults, with under 1 false alarm in 100 clean runs", () => {
  const days = Array.from({ length: 12 }, (_, seed) => replay(seriesOf(seed + 1))).flat();
  const shareRaised = (isFault: boolean) => {
    const alike = days.filter((day) => day.isFault === isFault);
    return alike.filter(({ isRaised }) => isRaised).length / alike.length;
  };
  expect(shareRaised(true)).toBeGreaterThanOrEqual(0.9);
  expect(shareRaised(false)).toBeLessThan(0.01);
});

test('auto is quiet at first, holds a standing incident, lets it mend, and starts anew on accept', async () => {
  const shop = await newProject('', { pipelines: withRevenue({ fail: 'auto' }) });
  let day = 0;
  const run = async (factor = 1) => findingsOf(await shop.run({ t: orders(usual(day++) * factor) }));
  while (day < 15) expect(await run(day === 3 ? 3 : 1)).toEqual([]);
  while (day < 20) expect([day, await run(2)]).toEqual([day - 1, FAIL]);
  expect(await run()).toEqual([]);
  expect(await run(2)).toEqual(FAIL);
  await shop.accept(day);
  expect(await run(2)).toEqual([]);
}, 60_000);

test('auto learns from the days that a fixed rule flagged, and the API gives its band under either', async () => {
  const api = await startApi({ config: { pipelines: withRevenue({ warn: '10%' }) } });
  const flagged = [];
  for (let day = 0; day < 19; day++) flagged.push(...findingsOf(await api.run({ t: orders(usual(day)) })));
  expect(flagged).toContain('warn t measures.revenue');
  const points = async (metric = 'measures.revenue') =>
    (await api.get(`/v1/pipelines/shop/nodes/t/metrics/${metric}`)).json.items;
  const [{ band: underFixed }] = await points();
  api.runtime.config.pipelines = { shop: PipelineConfig.parse(withRevenue({ fail: 'auto' }).shop) };
  expect(findingsOf(await api.run({ t: orders(usual(19)) }))).toEqual([]);
  const { findings } = await api.run({ t: orders(1000) });
  expect(await points('measures.revenue?limit=3')).toMatchObject([
    { value: 1000, raised: 'fail', band: findings[0].band },
    { raised: null },
    { band: underFixed },
  ]);
  expect((await points()).at(-1).band).toBeNull();
  expect((await points('freshness'))[0].value).toBe(0);
  expect((await points('measures.absent'))[0].value).toBeNull();
  expect((await points('rows?segment={"country":"JP"}'))[0].value).toBeNull();
}, 60_000);
