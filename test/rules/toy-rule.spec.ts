import { RULES, type EventRule } from '#rules';
import { findingsOf, newProject, orders } from '../support/project.js';

// The rule's own file.
const unluckyCount: EventRule = {
  kind: 'event',
  name: 'unluckyCount',
  severity: 'fail',
  detect: ({ after }) =>
    after.profile?.rows === 13 ? [{ column: null, before: null, after: 13, message: 'it has 13 rows' }] : [],
};

// Its line in the list.
RULES.push(unluckyCount);

test('a new rule needs one file and one line, and its findings are traced and resolved', async () => {
  const shop = await newProject('');
  const report = await shop.run({ orders: orders(13) });
  expect([findingsOf(report), report.summary]).toEqual([
    ['fail orders unluckyCount'],
    'The cause is orders: it has 13 rows.',
  ]);
  expect((await shop.run({ orders: orders(14) })).status).toBe('ok');
});
