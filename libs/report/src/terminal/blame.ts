import { counted, runLabel, type BlamedField, type BlamedRow, type BlamePoint, type BlameReport } from '#model';
import { aligned, cellPairText, cellText, indented, printable, spaced, timeText, type Paint } from './text.js';

export function blameText(report: BlameReport, paint: Paint): string[] {
  const { table, version, key, matched, rows, truncated, deleted, filesRead, warnings } = report;
  const matches =
    matched === 0 ? 'no row matches' : `${counted(matched, 'row')} ${matched === 1 ? 'matches' : 'match'}`;
  const followed = matched > 0 ? `, followed by ${printable(key.join(', '))}` : '';
  const title = paint.bold(printable(version === null ? table : `${table}@v${version}`));
  const deletion = deleted && [pointText(deleted), timeText(deleted.timestamp), printable(deleted.operation ?? '')];
  return spaced(
    [`${title}: ${matches}${followed}`],
    deletion ? [`The last row that did was deleted: ${deletion.filter(Boolean).join('  ')}`] : [],
    ...rows.map((row) => rowText(row, paint)),
    [
      ...(truncated ? [`Cut at ${counted(rows.length, 'row')}. Narrow --where, or raise --limit.`] : []),
      ...warnings.map(({ message }) => `${paint.yellow('warning')}  ${printable(message)}`),
      paint.dim(`Read ${counted(filesRead, 'data file')}.`),
    ],
  );
}

function rowText({ key, copies, fields }: BlamedRow, paint: Paint): string[] {
  const parts = Object.entries(key).map(([column, value]) => `${printable(column)} = ${cellText(value)}`);
  const title = paint.bold(parts.join(', '));
  if (copies > 1) return [title, `  ${counted(copies, 'row')} have this key, so none was followed.`];
  const header = ['column', 'value', 'was', 'changed in', 'time (UTC)', 'operation'].map((word) => paint.dim(word));
  const ends = fields.flatMap((field) =>
    field.change === 'atOrBefore' ? `The trail ends at ${pointText(field.at)}. ${printable(field.reason.message)}` : [],
  );
  const lines = aligned([header, ...fields.map((field) => fieldText(field, paint))]);
  return [title, ...indented([...lines, ...[...new Set(ends)].map((end) => paint.dim(end))])];
}

const NO_EARLIER_VALUE = { inserted: '(row inserted)', columnAdded: '(column added)', atOrBefore: '(unknown)' };

function fieldText(field: BlamedField, paint: Paint): string[] {
  const [before, after] =
    field.change === 'updated'
      ? cellPairText(field.before, field.after)
      : [paint.dim(NO_EARLIER_VALUE[field.change]), cellText(field.after)];
  const start = [printable(field.column), after, before];
  if (field.change === 'atOrBefore')
    return [...start, `at or before ${pointText(field.at)}`, timeText(field.at.timestamp), ''];
  const isUnrecorded = field.at.version === null && field.at.run === null;
  const point = isUnrecorded ? `since the last ${field.at.operation ? 'version' : 'run'}` : pointText(field.at);
  return [...start, point, timeText(field.at.timestamp), printable(field.at.operation ?? '')];
}

function pointText({ version, run }: BlamePoint): string {
  const label = run && `run ${printable(runLabel(run))}`;
  if (version === null) return label ?? 'the unrecorded present';
  return label ? `v${version} (${label})` : `v${version}`;
}
