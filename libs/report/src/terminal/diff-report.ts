import { counted, worstOf, type DiffReport, type Root } from '#model';
import { keyOf, noteworthy, OVERVIEW_TITLES, overviewFigures, STATUS_WORDS, totalsOf } from '../diff-facts.js';
import { rtolHints, settingsLines } from '../settings-facts.js';
import { findingLines, STATUS_TONES } from './run-diff.js';
import { TABLE_TONES, tableDiffText } from './table-diff.js';
import { aligned, badge, indented, printable, spaced, type Paint } from './text.js';

/** One table with its evidence, or a line for each of many. Under the rules, their verdict comes first. */
export function diffReportText(report: DiffReport, paint: Paint): string[] {
  const { tables, error } = report;
  const failure = error ? [`${badge('error', 'red', paint)}  ${printable(error.message)}`] : [];
  if (tables.length === 0) return failure;
  const only = tables.length === 1 ? tables.flatMap((table) => tableDiffText(table, paint)) : [];
  return spaced(failure, verdictLines(report, paint), report.dataset ? datasetLines(report, paint) : [], only);
}

function verdictLines({ findings, status }: DiffReport, paint: Paint): string[] {
  if (findings === undefined || (findings.length === 0 && status === 'error')) return [];
  const verdict = worstOf(findings) ?? 'ok';
  return [
    `${badge(verdict, STATUS_TONES[verdict], paint)}  ${counted(findings.length, 'finding')}`,
    ...indented(findingLines(findings, paint)),
  ];
}

function datasetLines(report: DiffReport, paint: Paint): string[] {
  const { tables, left, right } = report;
  const overview = tables.map((table) => [
    printable(table.name),
    paint[TABLE_TONES[table.status]](STATUS_WORDS[table.status]),
    printable(keyOf(table)),
    ...overviewFigures(table),
  ]);
  const remarks = tables.flatMap((table) => {
    const { name, error, skippedReason, warnings } = table;
    const line = (label: string, text: string): string => `${label}  ${printable(`${name}: ${text}`)}`;
    return [
      ...(error ? [line(paint.red('error'), error.message)] : []),
      ...(skippedReason ? [line(paint.yellow('skipped'), skippedReason)] : []),
      ...warnings.map(({ message }) => line(paint.yellow('warning'), message)),
      ...rtolHints(table).map((hint) => line(paint.dim('hint'), hint)),
    ];
  });
  return spaced(
    aligned([
      [paint.dim('left'), ...rootCells(left, paint)],
      [paint.dim('right'), ...rootCells(right, paint)],
    ]),
    aligned([OVERVIEW_TITLES.map((title) => paint.dim(title)), ...overview], 'lllrrrrrr'),
    totalsOf(report),
    noteworthy(report).map(([title, names]) => `${paint.bold(title)}: ${printable(names.join(', '))}`),
    tables.length > 1 ? remarks : [],
    tables.length > 1 ? settingsLines(tables).map((line) => paint.dim(printable(line))) : [],
  );
}

function rootCells({ uri, provenance }: Root, paint: Paint): string[] {
  const facts = Object.entries(provenance ?? {}).filter(([name]) => /^(name|version|created)$|sha|commit/.test(name));
  return [
    printable(uri),
    paint.dim(printable(facts.map(([name, fact]) => `${name} ${JSON.stringify(fact)}`).join(', '))),
  ];
}
