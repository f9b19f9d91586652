import { diffTables } from '#diff';
import { writeDeltaVersions } from '../support/delta-versions.js';
import { tempFolder } from '../support/folders.js';
import { describeShared, shared } from '../support/needs.js';
import { findingsOf, newProject } from '../support/project.js';

test('a key that an append repeats is reported, though its first copy is in a shared file', async () => {
  const folder = tempFolder();
  const ids = (from: number) => `select i as id, 0::bigint as v from range(${from}, ${from + 10}) t(i)`;
  await writeDeltaVersions(folder, [
    [ids(0), ids(100)],
    [ids(0), ids(100), ids(109)],
  ]);
  expect(await diffTables(`${folder}@v0`, folder, { key: ['id'] })).toMatchObject({
    rows: { added: 10, unchanged: 20 },
    warnings: [{ code: 'duplicate_keys' }],
  });
});

describeShared('a column that column mapping renames', () => {
  const table = shared('corpus/delta/column-mapping-rename/table');

  test.each(['id', 'newid'])('is one column, and serves as the key %s', async (key) => {
    expect(await diffTables(`${table}@v2`, `${table}@v3`, { key: [key] })).toMatchObject({
      status: 'different',
      schema: { added: [], removed: [], renamed: [{ from: 'id', to: 'newid' }] },
      rows: { key: ['newid'], added: 0, removed: 0, changed: 0 },
    });
  });

  test('is one warning in a check', async () => {
    const shop = await newProject('');
    await shop.run({ t: { table, version: 2, key: ['id'] } });
    const report = await shop.run({ t: { table, version: 3, key: ['newid'] } });
    expect([findingsOf(report), report.nodes[0]!.table!.rows!.mode]).toEqual([['warn t columnRenamed'], 'keyed']);
  });
});
