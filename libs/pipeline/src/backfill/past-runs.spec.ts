import { pastRuns } from './past-runs.js';

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const table = (node: string, times: number[], dependsOn: string[] = []) => ({
  node,
  dependsOn,
  commits: times.map((time, version) => ({ version, through: version, timeMs: DAY + time, inherited: false })),
});
const daily = (...offsets: number[]) => [0, 1, 2].flatMap((day) => offsets.map((offset) => day * DAY + offset));

test.each([
  ['one table written by a script', [table('a', [0, 5, 2 * SECOND, 40 * SECOND])], 'a0 | a1 | a2 | a3'],
  ['a script that paused once', [table('a', [0, SECOND, DAY, DAY + SECOND])], 'a0 | a1 | a2 | a3'],
  ['two tables written by a script', [table('a', [0, 20, 40]), table('b', [15, 35, 55])], 'a0 b0 | a1 b1 | a2 b2'],
  ['a nightly run', [table('a', daily(0)), table('b', daily(20 * MINUTE))], 'a0 b0 | a1 b1 | a2 b2'],
  ['a step that deletes and then appends', [table('a', daily(0, 9 * SECOND))], 'a1 | a3 | a5'],
  ['a table that is written once', [table('a', daily(MINUTE)), table('b', [DAY])], 'a0 | a1 b0 | a2 b0'],
  ['a log that begins within a run', [table('a', daily(0).slice(1)), table('b', daily(MINUTE))], 'b0 | a0 b1 | a1 b2'],
  ['a slow step', [table('a', daily(0)), table('b', daily(9 * HOUR), ['a'])], 'a0 b0 | a1 b1 | a2 b2'],
])('groups commits into runs: %s', (_, timelines, expected) => {
  const runs = pastRuns(timelines).map(({ states }) => [...states].map(([node, { version }]) => node + version).sort());
  expect(runs.map((run) => run.join(' ')).join(' | ')).toBe(expected);
});
