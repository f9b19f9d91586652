import { sameCell, type Row, type TableDiff } from '#model';
import { cellPairText, cellText } from '../terminal/text.js';
import { loneRows } from './lone-rows.js';
import { columnShapes } from './shape.js';

/** A table's samples as short texts, for the terminal and Markdown. Names are still to be escaped. */
export interface SampleText {
  changed: { key: string; fields: [name: string, before: string, after: string][] }[];
  /** Those of the removed and added rows. */
  columns: string[];
  removed: string[][];
  added: string[][];
}

export function sampleText(diff: TableDiff): SampleText {
  const shapes = columnShapes(diff);
  const { columns, twins } = loneRows(diff);
  const cellsOf = (row: Row, side: 0 | 1): string[] =>
    columns.map((name) => {
      const [twin, shape] = [twins.get(row), shapes.get(name)?.[side]];
      const isEdited = twin && !sameCell(row[name], twin[name]);
      return isEdited ? cellPairText(row[name], twin[name], [shape, shape])[0] : cellText(row[name], shape);
    });
  return {
    changed: diff.samples.changed.map(({ key, before, after }) => ({
      key: Object.entries(key)
        .map(([name, cell]) => `${name}=${cellText(cell, shapes.get(name)?.[1])}`)
        .join(' '),
      fields: Object.keys(after).map((name) => [name, ...cellPairText(before[name], after[name], shapes.get(name))]),
    })),
    columns,
    removed: diff.samples.removed.map((row) => cellsOf(row, 0)),
    added: diff.samples.added.map((row) => cellsOf(row, 1)),
  };
}
