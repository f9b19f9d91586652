import { listed, worstOf, type DiffReport } from '#model';
import {
  costText,
  datasetTotals,
  datasetVerdict,
  netChangeLines,
  OVERVIEW_TITLES,
  overviewFigures,
  schemaChangesOf,
} from '../dataset-facts.js';
import { keyOf, STATUS_WORDS } from '../diff-facts.js';
import { settingsLines } from '../settings-facts.js';
import { code, comment, folded, plain, table } from './blocks.js';
import { tableEvidence } from './table-evidence.js';

const MAX_NAMED = 20;

/** For a pull request's comment: the overview, then each table's evidence, folded, for as many as fit. */
export function diffReportMarkdown(report: DiffReport): string {
  const { status, left, right, tables, findings, error, dataset } = report;
  const verdict = findings && status !== 'error' ? `, ${worstOf(findings) ?? 'ok'} under the rules` : '';
  const telling = tables.toSorted((a, b) => Number(a.status === 'identical') - Number(b.status === 'identical'));
  return comment([
    ...(dataset ? leadOf(report) : [`### Driftline: ${STATUS_WORDS[status]}${verdict}`]),
    [left, right].map(({ uri, path = uri }) => code(dataset ? path : uri)).join(' → '),
    error ? code(error.message) : '',
    ...settingsLines(tables).map(code),
    table(
      ['severity', 'table', 'finding'],
      (findings ?? []).map(({ severity, node, message }) => [severity, code(node), code(message)]),
    ),
    table(
      OVERVIEW_TITLES,
      telling.map((diff) => [
        code(diff.name),
        STATUS_WORDS[diff.status],
        code(keyOf(diff)),
        ...overviewFigures(diff).map(plain),
      ]),
    ),
    (dataset ? datasetTotals(report).map((line) => line.join(': ')) : tables.flatMap(netChangeLines))
      .concat(costText(report))
      .map((line) => `- ${plain(line)}`)
      .join('\n'),
    table(
      ['schema of', '', 'column', 'type'],
      (tables.length > 1 ? schemaChangesOf(report) : []).map((line) =>
        [line.table, line.mark, line.name, line.detail].map(code),
      ),
    ),
    ...telling.map((diff) => folded(diff.name, tableEvidence(diff), tables.length === 1)),
  ]);
}

function leadOf(report: DiffReport): string[] {
  const { word, reasons } = datasetVerdict(report);
  const lines = reasons.map(({ text, tables }) =>
    tables.length > 0 ? `- ${text}: ${listed(tables.map(code), MAX_NAMED)}` : `- ${text}`,
  );
  return [`### Driftline: ${word}`, lines.join('\n')];
}
