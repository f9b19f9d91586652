import { trailOf } from './trail.js';

/** The band on day 20 of a column that is never NULL but on `days`, when a fixed threshold failed it. */
function bandAfterNullsOn(days: number[]) {
  const states: any[] = Array.from({ length: 21 }, (_, day) => {
    const failed = days.includes(day);
    const raised = failed ? [{ rule: 'nullRate', column: 'x', severity: 'fail', byChange: true }] : [];
    return {
      node: { name: 't' },
      startedAt: new Date(Date.UTC(2026, 0, 1 + day)).toISOString(),
      profile: { rows: 1000, columns: [{ name: 'x', nulls: failed ? 700 : 0 }] },
      outcome: { raised },
    };
  });
  return trailOf({ rule: 'nullRate', column: 'x', segment: undefined, levels: [] }, states)(states[20]).band!;
}

test('one fault that a fixed threshold flagged does not widen the band, and a weekly one is learned', () => {
  expect(bandAfterNullsOn([6, 7])).toEqual({ expected: 0, low: 0, high: 0.001 });
  expect(bandAfterNullsOn([6, 13]).high).toBeGreaterThan(0.7);
});
