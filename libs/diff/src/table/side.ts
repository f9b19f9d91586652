import { summaryOf, type TableSide } from '#model';
import type { Table } from '#sources';

/** What a report says about one of its two tables. */
export function sideOf({ pin, rows, files, bytes, rowGroups, columns }: Table): TableSide {
  return {
    uri: pin.uri,
    format: pin.format,
    version: pin.format === 'delta' ? pin.version : null,
    rows,
    files: files.length,
    bytes,
    ...(rowGroups !== undefined && { rowGroups }),
    columns: columns.map(summaryOf),
  };
}
