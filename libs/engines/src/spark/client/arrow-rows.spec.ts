import { tableFromArrays, tableToIPC } from '@uwdata/flechette';
import { arrowRows } from './arrow-rows.js';

const data = tableToIPC(tableFromArrays({ n: Int32Array.of(1, 2) }), { format: 'stream' })!;
const at = (startOffset?: number, rowCount = 2) => ({ data, rowCount, startOffset });

test('batches that follow one another, or give no offset, are one result', () => {
  expect(arrowRows([at(0), at(2), at()]).map(({ n }) => n)).toEqual([1, 2, 1, 2, 1, 2]);
});

test.each([
  ['lost', [at(0), at(4)]],
  ['repeated', [at(0), at(0)]],
  ['short', [at(0, 3)]],
])('a batch that is %s is an error', (_, batches) => {
  expect(() => arrowRows(batches)).toThrow('rows missing or repeated');
});
