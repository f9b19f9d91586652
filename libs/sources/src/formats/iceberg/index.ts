import { DriftlineError } from '#model';
import type { Source } from '../../source.js';
import { icebergFiles, pinIceberg, type IcebergPin } from './iceberg-pin.js';
import { openIceberg } from './iceberg-table.js';
import { isIcebergTable, loadTable } from './metadata/metadata-files.js';

function noPast(): never {
  throw new DriftlineError('unsupported_iceberg_feature', 'The past of an Iceberg table cannot be listed.');
}

export const iceberg: Source<IcebergPin> = {
  format: 'iceberg',
  noun: 'Iceberg',
  keeps: 'pin',
  types: 'declared',
  rowsIn: 'columnar',
  writesAtomically: true,
  open: openIceberg,
  files: icebergFiles,
  versions: {
    isAt: isIcebergTable,
    pin: async (_, uri, choice, entry) => pinIceberg(await loadTable(uri, entry), choice),
    list: noPast,
    operations: async () => [],
    states: noPast,
    past: noPast,
    summarize: noPast,
    writerTimes: noPast,
  },
};
