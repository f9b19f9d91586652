import { openIncidents } from '#history';
import { acceptChanges } from '#pipeline';
import { findingsOf, newProject } from '../support/project.js';
import { sales, sqlNodes } from '../support/sql-nodes.js';

const SCOPE = { pipeline: 'shop', environment: 'default' };
const FILTER = " where region <> 'r1'";

interface Day {
  filter?: string;
  /** The batch whose amounts are a hundred times too large. */
  spoiled?: number;
}

/** A pipeline with three sound runs behind it. */
async function pipeline() {
  const project = await newProject('');
  let days = 1;
  const run = ({ filter = '', spoiled = -1 }: Day = {}) =>
    project.run(
      sqlNodes({
        raw: `select * replace (if(batch = ${spoiled}, amount * 100, amount) as amount) from (${sales(++days)})`,
        clean: `select id, batch, region, amount from raw${filter}`,
        daily: 'select batch, count(*) as sales from clean group by batch',
      }),
    );
  for (let sound = 0; sound < 3; sound++) await run();
  const open = () => project.history.read((db) => openIncidents(db, SCOPE));
  return {
    run,
    openAt: async () => (await open()).map(({ source }) => source).toSorted(),
    async accept(this: void, source: string) {
      const { id } = (await open()).find((incident) => incident.source === source)!;
      await acceptChanges(project.history, { ...SCOPE, kind: 'incident', id });
    },
  };
}

test('a harmful edit fails until it is undone, and undoing it raises nothing', async () => {
  const { run, openAt } = await pipeline();
  for (const _ of [1, 2]) expect(findingsOf(await run({ filter: FILTER }))).toEqual(['fail clean logicChanged']);
  for (const _ of [1, 2]) expect(findingsOf(await run())).toEqual([]);
  expect(await openAt()).toEqual([]);
});

test('an accepted edit stays quiet, while a bad batch above it stays open until it is mended', async () => {
  const { run, openAt, accept } = await pipeline();
  await run({ filter: FILTER, spoiled: 4 });
  expect(await openAt()).toEqual(['clean', 'raw']);
  await accept('clean');
  const next = await run({ filter: FILTER, spoiled: 4 });
  expect([[...new Set(next.findings.map(({ source }) => source))], await openAt()]).toEqual([['raw'], ['raw']]);
  for (const _ of [1, 2]) expect(findingsOf(await run({ filter: FILTER }))).toEqual([]);
  expect(await openAt()).toEqual([]);
});

test('a lookup that raised nothing is the cause where a replay shows that its change did it', async () => {
  const project = await newProject('');
  const nodes = (days: number, renamed: string) =>
    sqlNodes(
      {
        raw: sales(days),
        regions: `select if(i = 3, '${renamed}', 'r' || i) as region, 'Region ' || i as title from range(16) t(i)`,
        titled: 'select id, amount, title from raw left join regions using (region)',
      },
      { regions: { key: 'title' }, titled: { key: 'id' } },
    );
  for (const days of [20, 21, 22]) await project.run(nodes(days, 'r3'));
  const { findings, summary } = await project.run(nodes(23, 'r33'));
  expect(findings.map(({ node, column, source }) => `${node}.${column} ${source}`)).toEqual(['titled.title regions']);
  expect(summary).toMatch(/^The cause is regions: .* rows have no match in regions on region \(r3\)/);
});
