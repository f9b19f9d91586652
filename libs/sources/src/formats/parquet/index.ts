import type { Source } from '../../source.js';
import { openParquet, type ParquetPin } from './parquet-table.js';

export const parquet: Source<ParquetPin> = {
  format: 'parquet',
  noun: 'Parquet',
  keeps: 'copy',
  types: 'written',
  rowsIn: 'columnar',
  writesAtomically: false,
  open: openParquet,
};
