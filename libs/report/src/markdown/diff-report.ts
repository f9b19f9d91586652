import { worstOf, type DiffReport } from '#model';
import { keyOf, noteworthy, OVERVIEW_TITLES, overviewFigures, STATUS_WORDS, totalsOf } from '../diff-facts.js';
import { settingsLines } from '../settings-facts.js';
import { code, comment, folded, MAX_LINES, plain, table } from './blocks.js';
import { tableEvidence } from './table-evidence.js';

/** For a pull request's comment: the overview, then each table's evidence, folded, for as many as fit. */
export function diffReportMarkdown(report: DiffReport): string {
  const { status, left, right, tables, findings, error } = report;
  const verdict = findings && status !== 'error' ? `, ${worstOf(findings) ?? 'ok'} under the rules` : '';
  const telling = tables.toSorted((a, b) => Number(a.status === 'identical') - Number(b.status === 'identical'));
  return comment([
    `### Driftline: ${STATUS_WORDS[status]}${verdict}`,
    `${code(left.uri)} → ${code(right.uri)}`,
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
    totalsOf(report)
      .map((line) => `- ${line}`)
      .join('\n'),
    noteworthy(report)
      .map(
        ([title, names]) =>
          `- ${title}: ${names.slice(0, MAX_LINES).map(code).join(', ')}${names.length > MAX_LINES ? ', …' : ''}`,
      )
      .join('\n'),
    ...telling.map((diff) => folded(diff.name, tableEvidence(diff), tables.length === 1)),
  ]);
}
