import { counted, runLabel, type NodeDiff, type RunDiff, type RunSummary } from '#model';
import { keyFact, NODE_TITLES, nodeFacts, problemsOf, suspectsOf } from '../run-facts.js';
import { runSettingsLines } from '../settings-facts.js';
import { code, comment, diffBlock, folded, MAX_LINES, plain, table } from './blocks.js';
import { evidenceBlocks } from './evidence.js';
import { tableEvidence } from './table-evidence.js';

type OtherRun = Pick<RunSummary, 'pipeline' | 'id' | 'status' | 'summary'>;

/** For a pull request's comment or a job's summary: the verdict, its evidence, the findings, the nodes, and the rows, folded. */
export function runDiffMarkdown(report: RunDiff, others: readonly OtherRun[] = []): string {
  const { status, run, baseline, summary, findings, nodes } = report;
  const changed = nodes.filter(({ change, table: diff }) => change !== 'unchanged' || diff?.rows?.withinTolerance);
  const quiet = nodes.length - changed.length;
  return comment([
    `### Driftline: ${status}`,
    code(runLabel(run)) + (baseline ? ` against ${code(runLabel(baseline))}` : ''),
    code(summary),
    ...evidenceBlocks(report),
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
        .map((node) => [nameCell(node), ...nodeFacts(node).map(plain)]),
    ),
    quiet > 0 ? `${counted(quiet, 'node')} unchanged.` : '',
    ...runSettingsLines(report).map(code),
    table(
      ['also checked', 'status', 'summary'],
      others.map((other) => [code(runLabel(other)), other.status, code(other.summary)]),
    ),
    ...suspectsOf(report).map(({ name, key, logic, table: diff }, index) =>
      folded(
        name,
        [
          key?.columns.length ? `Rows are matched by ${code(keyFact(key))}.` : '',
          ...logic.map((change) => diffBlock(change.diff.split('\n'))),
          ...(diff ? tableEvidence(diff) : []),
        ],
        index === 0,
      ),
    ),
  ]);
}

const nameCell = ({ name, renamedFrom }: NodeDiff): string =>
  code(name) + (renamedFrom === undefined ? '' : `, renamed from ${code(renamedFrom)}`);
