import { nodeFacts } from '../../libs/report/src/run-facts.js';
import { newProject, orders } from '../support/project.js';

test('a node with no table is not called unchanged', async () => {
  const shop = await newProject('');
  const nodes = { load: { table: null }, orders: { query: orders(10), dependsOn: ['load'] } };
  await shop.run(nodes);
  const report = await shop.run(nodes);
  expect(report.nodes.map((node) => nodeFacts(node)[0])).toEqual(['no table', 'unchanged']);
});
