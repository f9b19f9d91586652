import type { Source } from '../../source.js';
import { pinCsvWithOptions, type CsvPin } from './csv-pin.js';
import { openCsv } from './csv-table.js';

export const csv: Source<CsvPin> = {
  format: 'csv',
  noun: 'CSV',
  keeps: 'copy',
  types: 'inferred',
  rowsIn: 'text',
  writesAtomically: false,
  pin: (_, reference, options) => pinCsvWithOptions(reference, options),
  open: (engine, pin) => openCsv(engine, pin),
  withNullMarkers(pin, markers) {
    const known = pin.options?.null ?? [];
    const added = markers.filter((marker) => !known.includes(marker));
    return added.length === 0 ? pin : { ...pin, options: { ...pin.options, null: [...known, ...added] } };
  },
};
