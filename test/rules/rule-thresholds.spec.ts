import { findingsOf, newProject } from '../support/project.js';
import { verdictsOn } from '../support/states.js';

/** `rows` rows of `id` and `x`, an expression over the id `i`. */
const t = (x: string, rows = 1000) => `select i as id, ${x} as x from range(${rows}) r(i)`;
const plain = (rows = 1000) => t('i % 7 + 0.5', rows);
const nulls = (count: number) => t(`if(i < ${count}, null, 'text ' || i)`);
const letters = (pattern: string, rows = 1000) => t(`'${pattern}'[1 + i % ${pattern.length}]`, rows);
const newest = (time: string) => `select ${time} as x`;
const key = ['id'];

const found = async (...args: Parameters<typeof verdictsOn>) =>
  (await verdictsOn(...args)).map(({ severity, rule }) => `${severity} ${rule}`).join(', ');

test.each([
  ['rowCount', plain(), plain(900), plain(899), { rules: { rowCount: { direction: 'down' } } }, 'warn'],
  ['rowCount', plain(), plain(2000), plain(899), { rules: { rowCount: { direction: 'down' } } }, 'warn'],
  ['rowCount', plain(), plain(1199), plain(1200), { rules: { rowCount: { minChange: 200 } } }, 'warn'],
  ['rowCount', plain(), plain(990), plain(989), { rules: { rowCount: { min: 990 } } }, 'fail'],
  ['rowCount', plain(), plain(1010), plain(1011), { rules: { rowCount: { max: 1010 } } }, 'fail'],
  ['rowsRemoved', plain(), plain(980), plain(979), { key, rules: { rowsRemoved: { fail: '2%' } } }, 'fail'],
  [
    'rowsChanged',
    t('i'),
    t('i + (i < 20)::int'),
    t('i + (i < 21)::int'),
    { key, rules: { rowsChanged: { warn: '2%' } } },
    'warn',
  ],
  ['repeatedKeys', plain(), plain(1001), `${plain()} union all ${plain(1)}`, { key }, 'fail'],
  [
    'repeatedKeys',
    plain(),
    `${plain()} union all ${plain(5)}`,
    `${plain()} union all ${plain(6)}`,
    { key, rules: { repeatedKeys: { fail: 5 } } },
    'fail',
  ],
  ['nullRate', nulls(0), nulls(100), nulls(101), {}, 'warn'],
  ['nullRate', nulls(100), nulls(0), nulls(601), {}, 'fail'],
  ['nullRate', nulls(200), nulls(300), nulls(301), {}, 'warn'],
  ['nullRate', nulls(0), nulls(10), nulls(11), { x: { nullRate: { max: '1%' } } }, 'fail'],
  ['distinctCount', t(`'u' || i % 400`), t(`'u' || i % 200`), t(`'u' || i % 199`), {}, 'warn'],
  [
    'distinctCount',
    t(`'u' || i % 400`),
    t(`'u' || i % 440`),
    t(`'u' || i % 441`),
    { x: { distinctCount: { warn: '10%', direction: 'up' } } },
    'warn',
  ],
  ['columnSum', t('100.0'), t('105.0'), t('105.1'), { x: { columnSum: { fail: '5%' } } }, 'fail'],
  [
    'columnSum',
    t('-100.0'),
    t('-95.0'),
    t('-94.9'),
    { x: { columnSum: { fail: '5%', direction: 'up' }, columnRetyped: 'off' } },
    'fail',
  ],
  ['columnMean', t('10.0'), t('20.0'), t('20.1'), {}, 'warn'],
  ['columnMean', t('10.0'), t('10.2'), t('10.3'), { x: { columnMean: { warn: '2%' } } }, 'warn'],
  ['distributionShift', letters('aaaaaaaabb'), letters('aaabbbbbbb'), letters('aabbbbbbbb'), {}, 'warn'],
  [
    'distributionShift',
    t('i % 100 + 0.5'),
    t('i % 100 + 20.5'),
    t('i % 100 + 25.5'),
    { x: { distributionShift: { fail: '20%' } } },
    'fail',
  ],
  ['categoryVanished', letters('abcdefghij'), letters('abcdefghijk'), letters('abcdefghi'), {}, 'warn'],
  [
    'categoryVanished',
    letters('aaabbbcccd'),
    letters('aaabbbccca'),
    letters('aaabbbdddd'),
    { x: { categoryVanished: { severity: 'fail', minChange: 101 } } },
    'fail',
  ],
  ['categoryAdded', letters('abcd'), letters('dcba'), letters('abcde'), { rules: { categoryAdded: 'warn' } }, 'warn'],
  [
    'freshness',
    newest(`timestamp '2026-01-01'`),
    newest(`timestamp '2026-01-01 22:00:00'`),
    newest(`timestamp '2026-01-01 21:59:59'`),
    { x: { freshness: { warn: '2h' } } },
    'warn',
  ],
  [
    'freshness',
    newest(`date '2025-12-01'`),
    newest(`date '2025-12-31'`),
    newest(`date '2025-12-30'`),
    { x: { freshness: { fail: '1d' } } },
    'fail',
  ],
  ['freshness', plain(), plain(1001), plain(), { rules: { freshness: { warn: '23h' } } }, 'warn'],
])('%s is quiet up to its threshold, and fires past it (%#)', async (rule, before, within, past, setting, severity) => {
  expect(await found([before, within], setting)).toBe('');
  expect(await found([before, past], setting)).toBe(`${severity} ${rule}`);
});

test.each([
  [{ warn: '10m' }, [1, 600_000], ''],
  [{ warn: '10m' }, [1, 600_001], 'warn duration'],
  [{ fail: '50%' }, [10_000, 15_000], ''],
  [{ fail: '50%' }, [10_000, 15_001], 'fail duration'],
  [{ fail: '50%' }, [10_000, 100], ''],
  [{ fail: '50%' }, [100, 900], ''],
])('duration under %j, from and to %j ms', async (duration, durationsMs, expected) => {
  expect(await found([plain(), plain()], { rules: { duration }, durationsMs })).toBe(expected);
});

test.each([
  ['integer', 'bigint', 'warn'],
  ['bigint', 'integer', 'fail'],
  ['uinteger', 'integer', 'fail'],
  ['float', 'double', 'warn'],
  ['integer', 'double', 'warn'],
  ['bigint', 'double', 'fail'],
  ['decimal(9,2)', 'decimal(12,4)', 'warn'],
  ['decimal(9,2)', 'decimal(9,4)', 'fail'],
  ['integer', 'decimal(10,0)', 'warn'],
  ['integer', 'decimal(10,2)', 'fail'],
])('%s retyped to %s is a %s', async (from, to, severity) => {
  expect(await found([newest(`1::${from}`), newest(`1::${to}`)])).toBe(`${severity} columnRetyped`);
});

test('a finding gives what was observed, the threshold and its place, also in a first run', async () => {
  expect(await verdictsOn([nulls(30)], { x: { nullRate: { max: '2%' } } })).toMatchObject([
    {
      observed: 0.03,
      threshold: 0.02,
      thresholdSource: 'x.nullRate.max',
      message: 'the share of NULLs in x came to 3%, over the limit of 2%',
    },
  ]);
});

const days = (count: number, state: (day: number) => string) => Array.from({ length: count }, (_, day) => state(day));
const appended = (day: number, x: string) => t(x, 5000 + 200 * day);
const window = (label: string) => days(6, (day) => t(label.replace('N', `(${day} + i % 5)`)));

/** The report of the last of a table's daily runs, with no config. */
async function lastOf(states: string[]) {
  const shop = await newProject('');
  for (const state of states.slice(0, -1)) await shop.run({ t: state });
  return shop.run({ t: states.at(-1) });
}

test.each([
  ['a window of dates as text', window(`(date '2026-01-01' + N::int)::varchar`)],
  ['a window of batch names', window(`'batch ' || N`)],
  ['a window of day numbers', window('20260101 + N')],
  ["the day's name", [t(`'Monday'`), t(`'Tuesday'`)]],
  ['a state that comes and goes', [letters('ab'), letters('abc'), letters('abc'), letters('ab')]],
  ['a rare value', [t(`if(i < 3, 'rare', 'usual')`), t(`'usual'`)]],
  ['a few NULLs in a few rows', [t(`'a'`, 10), t(`if(i < 2, null, 'a')`, 10)]],
  ['totals that lie close together and grow', [t('1000 + i / 100'), t('1030 + i / 100')]],
  ['a category that stopped arriving long ago', days(9, (day) => appended(day, `if(i < 2000, 'old', 'new')`))],
  ['a key that has always repeated', [`${plain()} union all ${plain(50)}`, `${plain(1030)} union all ${plain(55)}`]],
])('by default, %s raises nothing', async (_, states) => {
  expect((await lastOf(states)).findings.map(({ message }) => message)).toEqual([]);
});

test.each([
  [[appended(0, `'a'`), appended(1, `if(i < 5000, 'a', null)`)], 'x is NULL in all of the 200 new rows (before: 0%)'],
  [
    days(9, (day) => appended(day, `if(i >= 6400 and i % 10 = 9, 'a', 'abcdefghij'[1 + i % 10])`)),
    "x is 'j' in none of the 200 new rows (usually 10%)",
  ],
  [
    [...days(4, () => letters('abcd')), letters('abcD')],
    'x changed in 250 old rows, which never happened in the last 3 runs',
  ],
  [
    [...days(4, () => letters('abcdefghij', 10)), letters('abcdefghij', 9)],
    '1 old row vanished, which never happened in the last 3 runs',
  ],
])('by default, a fault that leaves the totals alone is caught (%#)', async (states, message) => {
  expect((await lastOf(states)).findings.map((finding) => finding.message)).toEqual([message]);
});

test('new rows that have been NULL for some runs do not become usual', async () => {
  const states = days(4, (day) => appended(day, `if(i < 5000, 'a', null)`));
  expect(findingsOf(await lastOf(states))).toEqual(['fail t nullRate']);
});

test('with no key, copies of old rows fail', async () => {
  expect(findingsOf(await lastOf([plain(), `${plain()} union all ${plain(30)}`]))).toEqual(['fail t repeatedKeys']);
});
