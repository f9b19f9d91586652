import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { SchemaElement } from 'hyparquet';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { diffTables } from '#diff';
import { Engine } from '#engine';
import { compareFiles } from '../../apps/web/src/file-diff/engine/compare-files.js';
import { tempFolder } from '../support/folders.js';
import { open, textRows } from '../support/table-rows.js';

const DATE = { type: 'INT32', converted_type: 'DATE' } as const;
const INSTANT = { type: 'INT64', converted_type: 'TIMESTAMP_MICROS' } as const;
const LEGACY = { version: '3.5.1', legacyDateTime: '' };

function written(type: Partial<SchemaElement>, data: unknown[], notes: object, path = join(tempFolder(), 'a.parquet')) {
  const schema: SchemaElement[] = [
    { name: 'root', num_children: 1 },
    { name: 'at', repetition_type: 'OPTIONAL', ...type },
  ];
  const kvMetadata = Object.entries(notes).map(([key, value]) => ({ key: `org.apache.spark.${key}`, value }));
  writeFileSync(path, new Uint8Array(parquetWriteBuffer({ schema, columnData: [{ name: 'at', data }], kvMetadata })));
  return path;
}
const valuesOf = (path: string) =>
  Engine.with({}, async (engine) => (await textRows(engine, await open(engine, path))).flat());

test.each([LEGACY, { version: '2.4.8' }])(
  'dates in the legacy calendar are those that were meant: %j',
  async (notes) => {
    const days = [-719_164, -682_947, -682_945, -141_704, -141_428, -141_427, 0, null];
    expect(await valuesOf(written(DATE, days, notes))).toEqual([
      '0001-01-01',
      '0100-02-28',
      '0100-03-01',
      '1582-01-01',
      '1582-10-04',
      '1582-10-15',
      '1970-01-01',
      null,
    ]);
  },
);

test.each([
  ['UTC', -12_243_225_599_876_544n, '1582-01-01 00:00:00.123456'],
  ['GMT-08:00', -12_243_196_799_876_544n, '1582-01-01 08:00:00.123456'],
  ['America/Los_Angeles', -12_243_196_799_876_544n, '1582-01-01 07:52:58.123456'],
  ['America/Los_Angeles', 1_000_000n, '1970-01-01 00:00:01'],
])('an instant written in %s as %s', async (timeZone, micros, meant) => {
  expect(await valuesOf(written(INSTANT, [micros], { ...LEGACY, timeZone }))).toEqual([meant]);
});

test('each file of a folder has its own calendar, and equal bytes in two calendars differ', async () => {
  const folder = tempFolder();
  const legacy = written(DATE, [-141_704], LEGACY, join(folder, 'a.parquet'));
  const modern = written(DATE, [-141_704], { version: '3.5.1' }, join(folder, 'b.parquet'));
  expect(await valuesOf(folder)).toEqual(['1582-01-01', '1582-01-11']);
  expect(await diffTables(legacy, modern)).toMatchObject({ status: 'different' });
});

test.each([
  [DATE, [-719_164, 0], [-719_162, 0]],
  [INSTANT, [-12_243_196_799_876_544n, 1n], [-12_244_061_221_876_544n, 1n]],
])('the browser reads the legacy calendar too: %j', async (type, stored, meant) => {
  const fileOf = (data: unknown[], notes: object) => new File([readFileSync(written(type, data, notes))], 'a.parquet');
  const legacy = fileOf(stored, { ...LEGACY, timeZone: 'America/Los_Angeles' });
  expect((await compareFiles(legacy, fileOf(meant, {}), {})).diff.status).toBe('identical');
});
