import { isRefactored, listed, worstOf, type Finding, type NodeDiff, type RunDiff, type Severity } from '#model';
import { editClues, inputClues, joinClues, type Clue } from './clues.js';
import { impactOf } from './upstream.js';

// What the terminal, Markdown, alerts and the pages all say of a run's causes. It is still to be escaped.

/** Why a node is held to be the source of some findings, and how far its fault got. */
export interface CauseEvidence {
  source: string;
  severity: Severity;
  findings: Finding[];
  /** Which evidence there was, such as `by replay and column lineage`. Empty where the report records none. */
  basis: string;
  clues: Clue[];
  /** With no columns, the fault shows in the node's rows. */
  reach: { node: string; columns: string[] }[];
  exposures: string[];
}

export interface RunEvidence {
  /** The likeliest first. */
  causes: CauseEvidence[];
  /** The edits that bear on no cause. */
  edits: Clue[];
}

/** How many causes a view gives the evidence for, and how many clues in one list. */
const MAX_CAUSES = 5;
const MAX_CLUES = 6;

export function evidenceOf(report: Pick<RunDiff, 'nodes' | 'findings'>): RunEvidence {
  const sources = [...new Set(report.findings.map(({ source }) => source))];
  const causes = sources.slice(0, MAX_CAUSES).map((source) => causeAt(report, source));
  const told = new Set(causes.flatMap(({ clues }) => clues.map(({ text }) => text)));
  const edits = report.nodes
    .toSorted((a, b) => Number(isRefactored(a)) - Number(isRefactored(b)))
    .flatMap(editClues)
    .filter(({ text }) => !told.has(text));
  return { causes, edits: edits.slice(0, MAX_CLUES) };
}

export function causeAt({ nodes, findings: all }: Pick<RunDiff, 'nodes' | 'findings'>, source: string): CauseEvidence {
  const findings = all.filter((finding) => finding.source === source);
  const origin = nodes.filter(({ name }) => name === source);
  const reach = nodes.flatMap(({ name, reachedBy = [] }) =>
    reachedBy.flatMap((by) => (by.source === source && name !== source ? { node: name, columns: by.columns } : [])),
  );
  const touched = new Set([source, ...reach.map(({ node }) => node), ...findings.map(({ node }) => node)]);
  const path = nodes.filter(({ name }) => touched.has(name));
  const suspects = [...new Set(findings.flatMap((finding) => finding.suspects ?? []))];
  const others = nodes.filter(({ name }) => name !== source && suspects.includes(name));
  const clues = [
    ...upstreamClues(findings),
    ...suspectClues(suspects),
    ...[...origin, ...others].filter((node) => !isRefactored(node)).flatMap(editClues),
    ...path.flatMap((node) => joinClues(node, source, touched)),
    ...path.filter(isRefactored).flatMap(editClues),
    ...path.flatMap((node) => inputClues(node, touched, suspects.length > 1)),
  ].slice(0, MAX_CLUES);
  const reached = nodes.filter(({ name }) => reach.some(({ node }) => node === name));
  return {
    source,
    severity: worstOf(findings) ?? 'warn',
    findings,
    basis: basisOf(clues, path, reached),
    clues,
    reach,
    exposures: [...new Set([...origin, ...reached].flatMap(({ exposures = [] }) => exposures))],
  };
}

function upstreamClues([first]: Finding[]): Clue[] {
  return first?.upstream ? [{ kind: 'upstream', text: `${first.upstream.input} is ${impactOf(first.upstream)}.` }] : [];
}

function suspectClues(suspects: string[]): Clue[] {
  if (suspects.length < 2) return [];
  return [{ kind: 'suspects', text: `The evidence does not choose between ${listed(suspects)}.` }];
}

function basisOf(clues: Clue[], path: NodeDiff[], reached: NodeDiff[]): string {
  const isReplayed =
    clues.some(({ kind }) => ['proved', 'join', 'input'].includes(kind)) ||
    path.some((node) => isRefactored(node) && node.proof?.edit?.basis === 'replay');
  const means = [
    isReplayed && 'replay',
    reached.some(({ lineage }) => lineage) && 'column lineage',
    reached.some(({ lineage }) => !lineage) && 'column names',
  ].filter((name) => name !== false);
  return means.length > 0 ? `by ${listed(means)}` : '';
}

/** What a fault reached, as labelled lines such as `reached`, `orders (price) and revenue (total)`. */
export function reachLines({ reach, exposures }: CauseEvidence): [label: string, text: string][] {
  const places = reach.map(({ node, columns }) => `${node} (${listed(columns) || 'its rows'})`);
  const lines: [string, string][] = [
    ['reached', listed(places, 8)],
    ['used by', listed(exposures, 8)],
  ];
  return lines.filter(([, text]) => text !== '');
}

/** A cause's evidence as plain lines, for an alert. */
export function evidenceLines(cause: CauseEvidence): string[] {
  return [
    ...cause.clues.flatMap(({ text, places = [] }) => [
      text,
      ...places.flatMap(({ sql, note }) => [
        `${note}${sql.length > 0 ? ':' : ''}`,
        ...sql.map((line) => `${line.mark} ${line.text}`),
      ]),
    ]),
    ...reachLines(cause).map(([label, text]) => `${label}: ${text}`),
  ];
}
