import {
  formatNumber,
  isRefactored,
  listed,
  LOGIC_WORDS,
  schemaChanged,
  type NodeDiff,
  type NodeKey,
  type RunDiff,
} from '#model';
import { unknownInputWarnings } from './upstream.js';

// What the terminal and Markdown both say of a run. Names in it are the user's text, still to be escaped.

/** The first few nodes at which findings begin. */
export function suspectsOf({ findings, nodes }: RunDiff): NodeDiff[] {
  const sources = [...new Set(findings.map(({ source, upstream }) => upstream?.input ?? source))];
  return sources.flatMap((source) => nodes.find(({ name }) => name === source) ?? []).slice(0, 3);
}

export interface RunProblem {
  label: 'error' | 'warning' | 'stale';
  text: string;
}

/** What could not be checked, or is not as this run should have left it. */
export function problemsOf({ nodes, stale }: RunDiff): RunProblem[] {
  const problems = nodes.flatMap(({ name, table }): RunProblem[] => [
    ...(table?.error ? [{ label: 'error' as const, text: `${name}: ${table.error.message}` }] : []),
    ...(table?.warnings ?? [])
      .filter(({ code }) => code !== 'table_unreadable')
      .map(({ message }) => ({ label: 'warning' as const, text: `${name}: ${message}` })),
  ]);
  const unread = nodes
    .filter(({ table }) => table?.warnings.some(({ code }) => code === 'table_unreadable'))
    .map(({ name }) => name);
  if (unread.length > 0) {
    const advice = 'Only their logic and status were compared; "locations" in the config can say where they are.';
    problems.push({ label: 'warning', text: `Driftline cannot read the tables of ${listed(unread)}. ${advice}` });
  }
  for (const text of unknownInputWarnings(nodes)) problems.push({ label: 'warning', text });
  if (stale.length > 0)
    problems.push({ label: 'stale', text: `Still as an earlier run left them: ${listed(stale, 20)}.` });
  return problems;
}

export const NODE_TITLES = ['node', 'change', 'rows', 'added', 'removed', 'changed', ''];

/** A node's line in a run's overview, after its name. */
export function nodeFacts(node: NodeDiff): string[] {
  const { change, routine, table } = node;
  const sizes = [...new Set([table?.left?.rows, table?.right?.rows])].filter((rows) => rows !== undefined);
  const count = (rows: number | undefined, sign: string): string => (rows ? `${sign}${formatNumber(rows)}` : '');
  const { added, removed, changed } = table?.rows ?? {};
  // Nothing is known of what it put out, which may well have changed.
  const isUnseen = table === null && (routine || change === 'unchanged');
  return [
    isUnseen ? 'no table' : routine ? 'routine' : change,
    sizes.map(formatNumber).join(' → '),
    count(added, '+'),
    count(removed, '-'),
    count(changed, '~'),
    notesOn(node).join(', '),
  ];
}

function notesOn(node: NodeDiff): string[] {
  const { failed, edits, unchecked, cleared } = remarksOn(node);
  const forgiven = node.table?.rows?.withinTolerance;
  const basis = node.table?.basis === 'profile' ? ['by profile'] : [];
  return [
    ...failed,
    ...edits,
    ...cleared,
    ...unchecked,
    ...basis,
    ...(forgiven ? [`${formatNumber(forgiven)} within tolerance`] : []),
  ];
}

/** What happened to a node besides its rows, in a few words each. The pages say it too. */
export function remarksOn(node: NodeDiff): Record<'failed' | 'edits' | 'cleared' | 'unchecked', string[]> {
  const { status, table } = node;
  const logic = isRefactored(node) ? [] : node.logic;
  const edited = [
    ...logic.map(({ kind }) => LOGIC_WORDS[kind]),
    ...(table && schemaChanged(table.schema) ? ['schema'] : []),
  ];
  return {
    failed: status.after === 'failed' ? ['failed'] : [],
    edits: edited.map((part) => `${part} changed`),
    cleared: isRefactored(node) ? ['refactored'] : [],
    unchecked: table?.status === 'error' ? [table.rows ? 'checked in part' : 'not checked'] : [],
  };
}

const KEY_ORIGINS: Record<NodeKey['from'], string> = {
  config: 'the config',
  run: "the run's description",
  uniqueKey: 'its unique_key',
  test: 'its uniqueness test',
  groupBy: 'its GROUP BY',
};

/** Such as `key day, country, from its GROUP BY`. */
export const keyFact = ({ columns, from }: NodeKey): string => `key ${columns.join(', ')}, from ${KEY_ORIGINS[from]}`;
