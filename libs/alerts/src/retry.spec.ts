import { afterAttempt, outcomeOf } from './retry.js';

const now = new Date('2026-01-10T00:00:00Z');

test.each([
  [204, null, 'delivered', undefined],
  [301, null, 'refused', undefined],
  [410, '5', 'refused', undefined],
  [408, null, 'failed', undefined],
  [429, '30', 'failed', 30_000],
  [503, 'Sat, 10 Jan 2026 00:02:00 GMT', 'failed', 120_000],
  [503, 'Fri, 09 Jan 2026 00:00:00 GMT', 'failed', undefined],
  [503, 'soon', 'failed', undefined],
  [429, '99999999999999999999', 'failed', 86_400_000],
])('HTTP %i with Retry-After %s', (status, retryAfter, result, retryAfterMs) => {
  const outcome: { result: string; retryAfterMs?: number } = outcomeOf(status, retryAfter, now);
  expect([outcome.result, outcome.retryAfterMs]).toEqual([result, retryAfterMs]);
});

test.each([
  ['a first failure', 500, {}, { status: 'pending', dueAt: '2026-01-10T00:00:00.500Z' }],
  ['a fourth', 500, { failures: 3 }, { status: 'pending', dueAt: '2026-01-10T00:00:04.000Z' }],
  ['a thousandth', 500, { failures: 999 }, { status: 'pending', dueAt: '2026-01-10T00:05:00.000Z' }],
  ['failing for over a week', 500, { failures: 999, createdAt: '2026-01-02' }, { status: 'abandoned' }],
  ['a week old, but seldom tried', 500, { failures: 1, createdAt: '2026-01-02' }, { status: 'pending' }],
  ['a first refusal', 400, { failures: 20 }, { status: 'pending', dueAt: '2026-01-10T00:01:00.000Z' }],
  ['an endpoint that is gone', 410, {}, { status: 'abandoned' }],
  ['an eighth refusal', 400, { failures: 7, refusals: 7 }, { status: 'pending', dueAt: '2026-01-10T01:00:00.000Z' }],
  ['refused for over a week', 401, { failures: 99, refusals: 99, createdAt: '2026-01-02' }, { status: 'abandoned' }],
])('%s', (_, status, fields, expected) => {
  const delivery: any = { status: 'pending', failures: 0, refusals: 0, createdAt: '2026-01-09', ...fields };
  expect(afterAttempt(delivery, outcomeOf(status, null, now), {}, now, 0)).toMatchObject(expected);
});
