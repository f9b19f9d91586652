import { counted, runLabel, type LogicChange, type RunDiff, type RunSummary } from '#model';
import { NODE_TITLES, nodeFacts, problemsOf, suspectsOf } from '../run-facts.js';
import { runSettingsLines } from '../settings-facts.js';
import { printable } from '../terminal/text.js';
import { code, comment, folded, MAX_LINES, plain, table } from './blocks.js';
import { tableEvidence } from './table-evidence.js';

type OtherRun = Pick<RunSummary, 'pipeline' | 'id' | 'status' | 'summary'>;

/** For a pull request's comment or a job's summary: the verdict, the findings, the nodes, and the evidence, folded. */
export function runDiffMarkdown(report: RunDiff, others: readonly OtherRun[] = []): string {
  const { status, run, baseline, summary, findings, nodes } = report;
  const changed = nodes.filter(({ change, table: diff }) => change !== 'unchanged' || diff?.rows?.withinTolerance);
  const quiet = nodes.length - changed.length;
  return comment([
    `### Driftline: ${status}`,
    code(runLabel(run)) + (baseline ? ` against ${code(runLabel(baseline))}` : ''),
    code(summary),
    table(
      ['severity', 'node', 'finding', 'begins at'],
      findings.map(({ severity, node, message, source }) => [severity, ...[node, message, source].map(code)]),
    ),
    problemsOf(report)
      .slice(0, MAX_LINES)
      .map(({ label, text }) => `- ${label}: ${code(text)}`)
      .join('\n'),
    table(
      NODE_TITLES,
      changed
        .toSorted((a, b) => Number(a.routine) - Number(b.routine))
        .map((node) => [code(node.name), ...nodeFacts(node).map(plain)]),
    ),
    quiet > 0 ? `${counted(quiet, 'node')} unchanged.` : '',
    ...runSettingsLines(report).map(code),
    table(
      ['also checked', 'status', 'summary'],
      others.map((other) => [code(runLabel(other)), other.status, code(other.summary)]),
    ),
    ...suspectsOf(report).map(({ name, logic, table: diff }, index) =>
      folded(name, [...logic.map(logicBlock), ...(diff ? tableEvidence(diff) : [])], index === 0),
    ),
  ]);
}

/** The fence is longer than any run of backticks in the user's SQL. */
function logicBlock({ diff }: LogicChange): string {
  const lines = diff.split('\n').map((line) => printable(line.replaceAll('\t', '  ')));
  const shown = [...lines.slice(0, MAX_LINES), ...(lines.length > MAX_LINES ? ['…'] : [])].join('\n');
  const fence = '`'.repeat((shown.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length + 1), 3));
  return `${fence}diff\n${shown}\n${fence}`;
}
