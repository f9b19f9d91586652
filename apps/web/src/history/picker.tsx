import type { ReactNode } from 'react';
import type { RowsProfile } from '#model';
import { isOfColumn, METRIC_WORDS, wordOf, type Series } from './series.js';

interface PickerProps {
  series: Series;
  /** The measures of the batch, of the same column as `series`. */
  ofBatch: Series[];
  profile: RowsProfile | undefined;
  isOffered: (series: Series) => boolean;
  choose: (series: Partial<Series>) => void;
}

const keyOf = ({ metric, of }: Series): string => (of === undefined ? metric : `${metric}=${of}`);

/** Chooses the table or one column, and then one of its measures. */
export function Picker({ series, ofBatch, profile, isOffered, choose }: PickerProps): ReactNode {
  const { column } = series;
  const ofTable = [
    ...Object.keys(METRIC_WORDS),
    ...Object.keys(profile?.measures ?? {}).map((name) => `measures.${name}`),
  ]
    .filter((metric) => isOfColumn(metric) === (column !== undefined))
    .map((metric) => ({ metric, column }))
    .filter(isOffered);
  // What the URL names is always offered, as a list would otherwise show its first item as chosen.
  const columns = [...new Set([undefined, ...(profile?.columns.map(({ name }) => name) ?? []), column])];
  const all = [...ofBatch, ...ofTable];
  const option = (one: Series): ReactNode => (
    <option key={keyOf(one)} value={keyOf(one)}>
      {wordOf(one)}
    </option>
  );
  return (
    <>
      <select
        aria-label="Column"
        value={columns.indexOf(column)}
        onChange={({ target }) => choose({ column: columns[target.selectedIndex] })}
      >
        {columns.map((name, index) => (
          <option key={name === undefined ? 'table' : `column ${name}`} value={index}>
            {name ?? 'The table'}
          </option>
        ))}
      </select>
      <select
        aria-label="Measure"
        value={keyOf(series)}
        onChange={({ target }) => choose(all.find((one) => keyOf(one) === target.value) ?? series)}
      >
        {!all.some((one) => keyOf(one) === keyOf(series)) && option(series)}
        {ofBatch.length > 0 && <optgroup label="In each run's batch">{ofBatch.map(option)}</optgroup>}
        <optgroup label="In the whole table">{ofTable.map(option)}</optgroup>
      </select>
    </>
  );
}
