import { defaultConfig } from '#config';
import { serverTables } from './server-tables.js';

const table = (bytes: number) => ({ schema: 's', table: 't', reference: 'postgres://host/db#s.t', bytes });

test.each([
  ['history', 'auto', ['small']],
  ['history', 'profile', ['small', 'large']],
  [undefined, 'auto', ['small', 'large']],
] as const)('for the purpose %s and the snapshot %s, %j are read', (purpose, snapshot, read) => {
  const config: any = { ...defaultConfig(), pipelines: { shop: { nodes: { large: { snapshot } } } } };
  const { references, notes } = serverTables(
    [
      ['small', table(2 ** 30)],
      ['large', table(2 ** 30 + 1)],
    ],
    { config, pipeline: 'shop', purpose },
  );
  expect([...references.keys()]).toEqual(read);
  expect(notes).toHaveLength(2 - read.length);
});
