import { newProject, orders } from '../support/project.js';

test.each([
  ['Out of memory\n  at step 3', 'Out of memory'],
  ['The schema differs: \n\n  price: double\n', 'The schema differs: price: double'],
  ['x'.repeat(201), `${'x'.repeat(200)}…`],
])('the error %# of a failed node is told by its gist', async (error, reason) => {
  const shop = await newProject('');
  await shop.run({ orders: orders(10) });
  const { findings } = await shop.run({ orders: { status: 'failed', error } });
  expect(findings.map(({ message }) => message)).toEqual([`the node failed: ${reason}`]);
});
