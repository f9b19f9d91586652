import {
  counted,
  LOGIC_WORDS,
  runLabel,
  type Finding,
  type LogicChange,
  type NodeDiff,
  type RunDiff,
  type RunStatus,
} from '#model';
import { capitalized } from '../diff-facts.js';
import { NODE_TITLES, nodeFacts, problemsOf, suspectsOf } from '../run-facts.js';
import { runSettingsLines } from '../settings-facts.js';
import { evidenceText } from './evidence.js';
import { countLines, tableEvidence } from './table-evidence.js';
import { aligned, badge, indented, moreLines, printable, spaced, type Paint } from './text.js';

export const STATUS_TONES = {
  pending: 'blue',
  ok: 'green',
  warn: 'yellow',
  fail: 'red',
  error: 'red',
} as const satisfies Record<RunStatus, string>;

/** Past this many nodes, the unchanged ones are counted and not listed. */
const MAX_QUIET_NODES = 25;
const MAX_LISTED = 200;
const MAX_DIFF_LINES = 30;

/** The verdict, the cause and its evidence, then the findings and the nodes, then the rows of the nodes named in `detailed`. */
export function runDiffText(
  report: RunDiff,
  paint: Paint,
  detailed = suspectsOf(report).map(({ name }) => name),
): string[] {
  const { status, run, baseline, summary, nodes, findings, late } = report;
  const against = baseline ? paint.dim(`  against ${printable(runLabel(baseline))}`) : '';
  const lateness = late
    ? [paint.dim('A later run was checked first, so this one opens and resolves no incident.')]
    : [];
  return spaced(
    [
      `${badge(status, STATUS_TONES[status], paint)}  ${paint.bold(printable(runLabel(run)))}${against}`,
      printable(summary),
      ...lateness,
    ],
    evidenceText(report, paint),
    problemLines(report, paint),
    findings.length > 0 ? [paint.bold('Findings'), ...indented(findingLines(findings, paint))] : [],
    nodes.length > 0 ? [paint.bold('Nodes'), ...indented(nodeLines(nodes, paint))] : [],
    runSettingsLines(report).map((line) => paint.dim(printable(line))),
    ...detailed.flatMap((name) => nodes.filter((node) => node.name === name)).map((node) => nodeEvidence(node, paint)),
  );
}

function problemLines(report: RunDiff, paint: Paint): string[] {
  const { before, after } = report.commit;
  return [
    ...problemsOf(report).map(
      ({ label, text }) => `${paint[label === 'error' ? 'red' : 'yellow'](label)}  ${printable(text)}`,
    ),
    ...(before && after && before !== after ? [`${paint.dim('commit')}  ${printable(`${before} → ${after}`)}`] : []),
  ];
}

export function findingLines(findings: readonly Finding[], paint: Paint): string[] {
  const lines = aligned(
    findings
      .slice(0, MAX_LISTED)
      .map(({ severity, node, source, message, thresholdSource }) => [
        paint[STATUS_TONES[severity]](severity),
        printable(node) + (node === source ? '' : paint.dim(` ← ${printable(source)}`)),
        `${printable(message)}  ${paint.dim(printable(`[${thresholdSource}]`))}`,
      ]),
  );
  return [...lines, ...moreLines(findings.length - MAX_LISTED)];
}

function nodeLines(nodes: readonly NodeDiff[], paint: Paint): string[] {
  const isQuiet = ({ change, table }: NodeDiff): boolean => change === 'unchanged' && !table?.rows?.withinTolerance;
  const checked = nodes.filter(({ resting }) => !resting);
  const changed = checked.length > MAX_QUIET_NODES ? checked.filter((node) => !isQuiet(node)) : checked;
  const first = new Set(changed.toSorted((a, b) => Number(a.routine) - Number(b.routine)).slice(0, MAX_LISTED));
  const shown = changed.filter((node) => first.has(node));
  const header = NODE_TITLES.map((title) => title && paint.dim(title));
  const [more, rest] = [changed.length - shown.length, checked.length - changed.length];
  return [
    ...(shown.length > 0 ? aligned([header, ...shown.map((node) => nodeCells(node, paint))], 'llrrrr') : []),
    ...moreLines(more),
    ...(rest > 0 ? [paint.dim(`${counted(rest, 'node')} unchanged`)] : []),
    ...(nodes.length > checked.length
      ? [paint.dim(`${counted(nodes.length - checked.length, 'node')} not checked in this run`)]
      : []),
  ];
}

function nodeCells(node: NodeDiff, paint: Paint): string[] {
  const tones: Record<string, Paint['red']> = {
    source: paint.red,
    impacted: paint.yellow,
    unchanged: paint.dim,
    skipped: paint.dim,
  };
  const [change = '', ...figures] = nodeFacts(node);
  const renamed = node.renamedFrom === undefined ? '' : `renamed from ${printable(node.renamedFrom)}`;
  const notes = [figures.pop(), renamed].filter(Boolean).join(', ');
  return [printable(node.name), (tones[change] ?? String)(change), ...figures, notes ? paint.dim(notes) : ''];
}

function nodeEvidence({ name, key, logic, table }: NodeDiff, paint: Paint): string[] {
  const body = spaced(
    countLines(table?.rows, paint, key),
    ...logic.map((change) => logicLines(change, paint)),
    table ? tableEvidence(table, paint) : [],
  );
  return body.length > 0 ? [paint.bold(`What changed in ${printable(name)}`), ...indented(body)] : [];
}

function logicLines({ kind, diff }: LogicChange, paint: Paint): string[] {
  const tones: Record<string, Paint['red']> = { '-': paint.red, '+': paint.green, '@': paint.dim };
  const lines = diff
    .split('\n')
    .map((line) => (tones[line.charAt(0)] ?? String)(printable(line.replaceAll('\t', '  '))));
  const more =
    lines.length > MAX_DIFF_LINES ? [`and ${counted(lines.length - MAX_DIFF_LINES, 'more line')}; --json has all`] : [];
  return [paint.bold(capitalized(LOGIC_WORDS[kind])), ...indented([...lines.slice(0, MAX_DIFF_LINES), ...more])];
}
