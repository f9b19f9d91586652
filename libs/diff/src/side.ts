import { summaryOf, type TableSide } from '#model';
import { versionName, type Table } from '#sources';

/** What a report says about one of its two tables. */
export function sideOf({ pin, rows, files, bytes, rowGroups, columns }: Table): TableSide {
  return {
    uri: pin.name ?? pin.uri,
    format: pin.format,
    version: versionName(pin),
    rows,
    files: files.length,
    bytes,
    ...(rowGroups !== undefined && { rowGroups }),
    columns: columns.map(summaryOf),
  };
}
