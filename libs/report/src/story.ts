import {
  counted,
  editClause,
  ERROR_RULES,
  isRefactored,
  listed,
  rankOf,
  replayedEffectOf,
  touchOf,
  type Finding,
  type NodeDiff,
  type RunDiff,
} from '#model';
import { joinSentence } from './join-facts.js';
import { withShortNames } from './short-names.js';
import { impactSentences } from './upstream.js';

/** A run's verdict in a few sentences, the cause first. */
export function summarize(run: Pick<RunDiff, 'nodes' | 'findings' | 'baseline'>): string {
  return withShortNames(fullSummary(run), run.nodes);
}

function fullSummary(run: Pick<RunDiff, 'nodes' | 'findings'>): string {
  const { nodes } = run;
  // A table that could not be checked is the cause of nothing, and has a sentence of its own.
  const findings = run.findings.filter(({ rule }) => !ERROR_RULES.includes(rule));
  const unread = nodes.filter(({ table }) => table?.status === 'error').map(({ name }) => name);
  const errors = unread.length > 0 ? [`${listed(unread)} could not be checked.`] : [];
  const [source, ...otherSources] = new Set(findings.map((finding) => finding.source));
  if (source === undefined) return errors[0] ?? [quietSummary(run), ...refactorsIn(nodes)].join(' ');
  const of = (name: string): Finding[] => findings.filter((finding) => finding.source === name);
  const impacts = otherSources.flatMap((name) => impactSentences(of(name))?.slice(0, 2) ?? []);
  const ownSources = otherSources.filter((name) => !of(name)[0]?.upstream);
  const [second, third] = ownSources;
  const others =
    second === undefined
      ? []
      : [`Other findings begin at ${listed(ownSources)}${third ? '' : causeOf(second, of(second), nodes).clause}`];
  return [
    fullStory(source, of(source), nodes),
    ...[...others, ...impacts].map(asSentence),
    ...refactorsIn(nodes),
    ...errors,
  ].join(' ');
}

/** One incident: where it began, what happened there, and how far it got. `findings` all trace to `source`. */
export function storyOf(source: string, findings: readonly Finding[], nodes: readonly NodeDiff[]): string {
  return withShortNames(fullStory(source, findings, nodes), nodes);
}

function fullStory(source: string, findings: readonly Finding[], nodes: readonly NodeDiff[]): string {
  const impact = impactSentences(findings);
  if (impact) {
    const below = nodes.filter(({ name }) => name !== findings[0]?.upstream?.input);
    return [...impact, reachOf(source, below) ?? []].flat().map(asSentence).join(' ');
  }
  const origin = nodes.find(({ name }) => name === source);
  const { lead, clause, edit } = causeOf(source, findings, nodes);
  const graver = findings.find(({ severity }) => rankOf(severity) > rankOf(lead?.severity));
  const suspects = lead?.node === source ? undefined : lead?.suspects;
  const isOnTopic = (column: string | null): boolean =>
    lead?.node !== source || lead.column === null || findings.some((finding) => finding.column === column);
  // A replay has set the edit's work apart from the day's new data, and the table's diff has not.
  const [explanation] =
    suspects || (origin && replayedEffectOf(origin))
      ? []
      : (origin?.table?.explanations ?? []).filter(
          ({ pattern, message, column }) => isOnTopic(column) && (pattern !== 'segment' || !message.includes('added')),
        );
  const stopped = stoppedBy(findings, nodes);
  const unbuilt = stopped.filter(({ status, dependsOn }) => status.after === 'skipped' && dependsOn.length > 0);
  const skipped = skippedBelow(stopped, nodes);
  return [
    suspects && lead ? `The suspects are ${listed(suspects)}: ${effectBelow(lead)}` : `The cause is ${source}${clause}`,
    origin?.writtenBy && `Its table is written by ${origin.writtenBy}, where no open incident explains this`,
    edit,
    explanation && `In ${source}, ${explanation.message}`,
    joinOf(source, nodes),
    graver &&
      (graver.rule === 'nodeFailed'
        ? `Then ${graver.node} failed${reasonOf(graver)}`
        : `In ${graver.node}, ${graver.message}`),
    reachOf(source, nodes),
    unbuilt.length > 0 && `${listed(unbuilt.map(({ name }) => name))} ${unbuilt.length > 1 ? 'were' : 'was'} not built`,
    skipped.length > 0 && `Below it, ${listed(skipped)} did not run`,
  ]
    .flatMap((sentence) => (sentence ? asSentence(sentence) : []))
    .join(' ');
}

const asSentence = (text: string): string => text.replace(/(?<![.!?])$/, '.');

interface Told {
  /** The finding that it is told by. */
  lead: Finding | undefined;
  /** What follows the source's name. */
  clause: string;
  /** A sentence for an edit of the source that is not behind `lead`. */
  edit?: string;
}

function causeOf(source: string, findings: readonly Finding[], nodes: readonly NodeDiff[]): Told {
  const origin = nodes.find(({ name }) => name === source);
  const touch = origin && touchOf(origin);
  const edit = origin && touch && editClause(origin);
  const gravest = findings.toSorted((a, b) => rankOf(b.severity) - rankOf(a.severity));
  const ofEdit = gravest.find(({ rule }) => rule === 'logicChanged');
  const telling = gravest.filter((finding) => finding !== ofEdit);
  const lead = telling.find(({ node }) => node === source) ?? telling[0];
  const isTouched = ({ node, column }: Finding): boolean =>
    touch === 'unknown' ||
    (!!touch && (node !== source || touch.rows || (column !== null && touch.columns.includes(column))));
  if (ofEdit && (!lead || (origin && replayedEffectOf(origin) && isTouched(lead))))
    return { lead: ofEdit, clause: `: ${ofEdit.message}` };
  if (!lead) return { lead, clause: '' };
  if (lead.node !== source) return { lead, clause: `: ${edit ?? 'its data changed'}, and ${effectBelow(lead)}` };
  if (lead.rule === 'nodeFailed')
    return { lead, clause: `, which failed${edit ? ` after ${edit}` : ''}${reasonOf(lead)}` };
  if (edit && isTouched(lead)) return { lead, clause: `: ${edit}, and ${lead.message}` };
  return { lead, clause: `: ${lead.message}`, edit: edit && `Apart from that, ${edit}` };
}

function effectBelow(finding: Finding): string {
  const { node, rule, message } = finding;
  return rule === 'nodeFailed' ? `${node} failed${reasonOf(finding)}` : `in ${node} ${message}`;
}

const isReachedBy = (source: string, node: NodeDiff): boolean =>
  node.reachedBy?.some((reach) => reach.source === source) ??
  // A report of release 0.1.0 has no reach by columns.
  (!node.routine && node.impactedBy.includes(source));

/** The first join that the source's fault broke. */
function joinOf(source: string, nodes: readonly NodeDiff[]): string | undefined {
  const spoiled = nodes.filter((node) => node.name === source || isReachedBy(source, node));
  for (const { name, proof } of spoiled) {
    const fault = proof?.joins?.find(({ by }) =>
      by === name ? name === source : name !== source && spoiled.some((node) => node.name === by),
    );
    if (fault) return `In ${name}, ${joinSentence(fault)}`;
  }
  return undefined;
}

/** Such as `It reached km in daily and weekly, and the exposure Sales`. */
function reachOf(source: string, nodes: readonly NodeDiff[]): string | undefined {
  const reached = nodes.filter((node) => node.status.after !== 'skipped' && isReachedBy(source, node));
  const columnsIn = ({ reachedBy }: NodeDiff): string =>
    listed(reachedBy?.find((reach) => reach.source === source)?.columns ?? [], 3);
  // The tables whose rows it reached come first, as they have no column before them.
  const groups = new Map<string, string[]>(reached.some((node) => columnsIn(node) === '') ? [['', []]] : []);
  for (const node of reached) groups.set(columnsIn(node), [...(groups.get(columnsIn(node)) ?? []), node.name]);
  const places =
    groups.size > 3
      ? [listed(reached.map(({ name }) => name))]
      : [...groups].map(([columns, names]) => `${columns && `${columns} in `}${listed(names)}`);
  const used = [...nodes.filter(({ name }) => name === source), ...reached].flatMap((node) => node.exposures ?? []);
  const exposures = [...new Set(used)];
  if (exposures.length > 0) places.push(`the exposure${exposures.length > 1 ? 's' : ''} ${listed(exposures)}`);
  return places.length > 0 ? `It reached ${places.join('; ')}` : undefined;
}

function refactorsIn(nodes: readonly NodeDiff[]): string[] {
  const edits = (basis: string, evidence: string): string[] => {
    const names = nodes
      .filter((node) => isRefactored(node) && node.proof?.edit?.basis === basis)
      .map(({ name }) => name);
    return names.length > 0
      ? [`${evidence} that the edit${names.length > 1 ? 's' : ''} of ${listed(names)} changed nothing.`]
      : [];
  };
  return [...edits('replay', 'A replay shows'), ...edits('columns', 'The SQL itself shows')];
}

/** From the colon on, or empty. */
const reasonOf = ({ message }: Finding): string => message.replace(/^[^:]*/, '');

/** The nodes that failed, or whose tests did. A unit test fails before its node is built. */
function stoppedBy(findings: readonly Finding[], nodes: readonly NodeDiff[]): NodeDiff[] {
  // After `dbt test` nothing was built, and nothing was meant to be.
  if (nodes.every(({ status }) => status.after === 'skipped' || status.after === null)) return [];
  const names = new Set(
    findings
      .filter(({ rule, severity }) => rule === 'nodeFailed' || (rule === 'testFailed' && severity === 'fail'))
      .map(({ node }) => node),
  );
  return nodes.filter(({ name }) => names.has(name));
}

/** The nodes that did not run below `failed`. `nodes` has inputs before their readers. */
function skippedBelow(failed: readonly NodeDiff[], nodes: readonly NodeDiff[]): string[] {
  const stopped = new Set(failed.map(({ name }) => name));
  const skipped: string[] = [];
  for (const { name, status, dependsOn } of nodes) {
    if (status.after !== 'skipped' || !dependsOn.some((input) => stopped.has(input))) continue;
    stopped.add(name);
    skipped.push(name);
  }
  return skipped;
}

function quietSummary({ nodes }: Pick<RunDiff, 'nodes'>): string {
  const named = (...changes: NodeDiff['change'][]): string[] =>
    nodes.filter(({ change, resting }) => changes.includes(change) && !resting).map(({ name }) => name);
  if (nodes.length === 0) return 'The run names no table, so nothing was checked.';
  if (nodes.every(({ baseline }) => baseline === null)) {
    return `Nothing to compare with yet. ${counted(nodes.length, 'node')} recorded for the next run.`;
  }
  const sentences = (
    [
      [named('source', 'impacted'), 'changed, within the rules'],
      [named('added'), 'joined the pipeline'],
      [named('removed'), 'left the pipeline'],
      [named('skipped'), 'did not run'],
      [named('unknown'), 'could not be compared row by row'],
    ] as const
  ).flatMap(([names, what]) => (names.length > 0 ? `${listed(names)} ${what}.` : []));
  if (sentences.length > 0) return `No findings. ${sentences.join(' ')}`;
  return nodes.some(isRefactored) ? 'No findings.' : 'Nothing changed.';
}
