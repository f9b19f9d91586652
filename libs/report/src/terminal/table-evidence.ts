import { formatNumber, type NodeKey, type RowDiff, type TableDiff } from '#model';
import { changedColumns, schemaLines, capitalized } from '../diff-facts.js';
import { keyFact } from '../run-facts.js';
import { rtolHints } from '../settings-facts.js';
import { sampleText, type SampleText } from '../values/sample-text.js';
import { metricsText } from './table-log.js';
import { aligned, indented, moreLines, printable, spaced, type Paint } from './text.js';

const MAX_LISTED = 20;
const MAX_SAMPLE_COLUMNS = 8;

/** What differs between two tables: the schema, the columns that changed, and sample rows. */
export function tableEvidence(diff: TableDiff, paint: Paint): string[] {
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [paint.bold(title), ...indented(lines)] : [];
  const { rows } = diff;
  const samples = sampleText(diff);
  const sampled = (kind: 'changed' | 'added' | 'removed'): string => {
    const part =
      rows && samples[kind].length < rows[kind] ? ` (${samples[kind].length} of ${formatNumber(rows[kind])})` : '';
    return `${capitalized(kind)} rows${part}`;
  };
  return spaced(
    section('What happened', capped(diff.explanations.map(({ message }) => [printable(message)]))),
    section('Schema', schemaTable(diff, paint)),
    section(
      'Commits',
      capped(
        diff.operations.map((commit) => [
          `v${commit.version}`,
          printable(commit.operation ?? ''),
          paint.dim(commit.timestamp),
          metricsText(commit),
        ]),
      ),
    ),
    section(
      'Changed columns',
      capped(
        changedColumns(diff).map((cells) => cells.map(printable)),
        'lrr',
      ),
    ),
    capped(rtolHints(diff).map((hint) => [printable(hint)])),
    section(sampled('changed'), changedLines(samples, paint)),
    section(sampled('removed'), rowLines(samples.columns, samples.removed, paint.red('-'), paint)),
    section(sampled('added'), rowLines(samples.columns, samples.added, paint.green('+'), paint)),
  );
}

/** Such as `3 added, 1 removed, 7 changed, 992 unchanged`. */
function rowCounts(rows: RowDiff, paint: Paint): string {
  const part = (count: number, word: string, tone: (text: string) => string): string =>
    (count > 0 ? tone : paint.dim)(`${formatNumber(count)} ${word}`);
  const changed = rows.mode === 'multiset' ? [] : [part(rows.changed, 'changed', paint.yellow)];
  const tolerated = rows.withinTolerance > 0 ? ` (${formatNumber(rows.withinTolerance)} within tolerance)` : '';
  const parts = [part(rows.added, 'added', paint.green), part(rows.removed, 'removed', paint.red), ...changed];
  return `${parts.join(', ')}, ${formatNumber(rows.unchanged)} unchanged${tolerated}`;
}

function matchedBy({ mode, key }: RowDiff, given: NodeKey | undefined): string {
  if (mode === 'keyed') return `by ${printable(given ? keyFact(given) : `key ${key.join(', ')}`)}`;
  return mode === 'position' ? 'by position' : 'as whole rows, with no key';
}

function schemaTable(diff: TableDiff, paint: Paint): string[] {
  const tones = { '-': paint.red, '~': paint.yellow, '+': paint.green, '=': paint.dim };
  return capped(
    schemaLines(diff).map(({ mark, name, detail }) => [tones[mark](mark), printable(name), printable(detail)]),
  );
}

function changedLines({ changed }: SampleText, paint: Paint): string[] {
  return aligned(
    changed.flatMap(({ key, fields }) => {
      const shown = fields
        .slice(0, MAX_SAMPLE_COLUMNS)
        .map(([name, was, now], index) => [
          index === 0 ? printable(key) : '',
          printable(name),
          paint.red(was),
          '→',
          paint.green(now),
        ]);
      const hidden = fields.length - shown.length;
      return hidden > 0 ? [...shown, ['', paint.dim(`${hidden} more`), '', '', '']] : shown;
    }),
  );
}

function rowLines(all: string[], rows: string[][], mark: string, paint: Paint): string[] {
  if (rows.length === 0) return [];
  const names = all.slice(0, MAX_SAMPLE_COLUMNS);
  const more = all.length > names.length ? `${all.length - names.length} more` : '';
  const header = ['', ...names.map(printable), more].map((title) => title && paint.dim(title));
  return aligned([header, ...rows.map((row) => [mark, ...row.slice(0, names.length), more && '…'])]);
}

function capped(rows: string[][], aligns?: string): string[] {
  return [...aligned(rows.slice(0, MAX_LISTED), aligns), ...moreLines(rows.length - MAX_LISTED)];
}

/** The line of counts, where rows were compared. */
export const countLines = (rows: TableDiff['rows'] | undefined, paint: Paint, key?: NodeKey): string[] =>
  rows ? [`${rowCounts(rows, paint)}${paint.dim(`; matched ${matchedBy(rows, key)}`)}`] : [];
