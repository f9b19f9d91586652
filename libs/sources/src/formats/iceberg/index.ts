import type { Source } from '../../source.js';
import { icebergPast } from './iceberg-past.js';
import { icebergFiles, pinIceberg, type IcebergPin } from './iceberg-pin.js';
import { summarizeIceberg } from './iceberg-summary.js';
import { openIceberg } from './iceberg-table.js';
import { icebergOperations, icebergStates, listSnapshots, writerTimes } from './iceberg-versions.js';
import { isIcebergTable, loadTable } from './metadata/metadata-files.js';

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
    list: async (_, uri, choice, page, entry) => listSnapshots(await loadTable(uri, entry), choice, page),
    operations: icebergOperations,
    states: icebergStates,
    past: icebergPast,
    summarize: async (engine, uri, choices, entry) => summarizeIceberg(engine, await loadTable(uri, entry), choices),
    writerTimes,
  },
};
