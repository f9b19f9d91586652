import { counted, worstOf, type DiffReport, type Root } from '#model';
import {
  costText,
  datasetTotals,
  datasetVerdict,
  OVERVIEW_TITLES,
  overviewFigures,
  reasonText,
  schemaChangesOf,
} from '../dataset-facts.js';
import { keyOf, STATUS_WORDS } from '../diff-facts.js';
import { rtolHints, settingsLines } from '../settings-facts.js';
import { findingLines, STATUS_TONES } from './run-diff.js';
import { TABLE_TONES, tableDiffText } from './table-diff.js';
import { aligned, badge, indented, moreLines, printable, spaced, type Paint } from './text.js';

const MAX_SCHEMA_LINES = 200;

/** One table with its evidence, or a line for each of many. The verdict of a dataset, or of the rules, comes first. */
export function diffReportText(report: DiffReport, paint: Paint): string[] {
  const { tables, error } = report;
  const failure = error ? [`${badge('error', 'red', paint)}  ${printable(error.message)}`] : [];
  if (tables.length === 0) return failure;
  const only = tables.length === 1 ? tables.flatMap((table) => tableDiffText(table, paint)) : [];
  return spaced(failure, report.dataset ? datasetLines(report, paint) : verdictLines(report, paint), only);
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
  const { tables, left, right, findings = [] } = report;
  const { word, reasons } = datasetVerdict(report);
  const lead = reasons.map((reason, index) => [
    index === 0 && !report.error ? badge(word, word === 'passed' ? 'green' : 'red', paint) : '',
    printable(reasonText(reason)),
  ]);
  const schemas = schemaChangesOf(report).map(({ table, mark, name, detail }, index, all) =>
    [all[index - 1]?.table === table ? '' : table, mark, name, detail].map(printable),
  );
  const schemaTable = [...aligned(schemas.slice(0, MAX_SCHEMA_LINES)), ...moreLines(schemas.length - MAX_SCHEMA_LINES)];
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
    aligned(lead),
    indented(findingLines(findings, paint)),
    aligned([
      [paint.dim('left'), ...rootCells(left, paint)],
      [paint.dim('right'), ...rootCells(right, paint)],
    ]),
    aligned([OVERVIEW_TITLES.map((title) => paint.dim(title)), ...overview], 'lllrrrrrrrr'),
    aligned(
      [...datasetTotals(report), ['Time', costText(report)]].map(([title = '', text = '']) => [paint.dim(title), text]),
    ),
    tables.length > 1 && schemas.length > 0 ? [paint.bold('Schema changes'), ...indented(schemaTable)] : [],
    tables.length > 1 ? remarks : [],
    tables.length > 1 ? settingsLines(tables).map((line) => paint.dim(printable(line))) : [],
  );
}

function rootCells({ uri, path = uri, provenance }: Root, paint: Paint): string[] {
  const facts = Object.entries(provenance ?? {}).filter(([name]) => /^(name|version|created)$|sha|commit/.test(name));
  return [
    printable(path),
    paint.dim(printable(facts.map(([name, fact]) => `${name} ${JSON.stringify(fact)}`).join(', '))),
  ];
}
