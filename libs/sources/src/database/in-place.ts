import type { Problem, TablePin } from '#model';
import type { Table } from '../table.js';
import { typeFacing } from './extract-table.js';
import type { ExtractColumn } from './extract.js';

/** A table whose rows stay on its server. It has the columns and the warnings that its extract would have. */
export function tableInPlace(pin: TablePin, columns: ExtractColumn[], rows: number, warnings: Problem[] = []): Table {
  return {
    pin,
    inPlace: true,
    columns: columns.map(({ name, type }) => ({ name, type })),
    files: [],
    rows,
    bytes: 0,
    warnings,
    typedAgainst(others) {
      const typed = columns.map((column) => ({ ...column, type: typeFacing(column, others) }));
      return tableInPlace(pin, typed, rows, warnings);
    },
    relation() {
      throw new Error(`The rows of ${pin.uri} have not been fetched.`);
    },
  };
}
