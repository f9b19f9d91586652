import { nodeLabel, rankOf, type Finding, type NodeDiff, type Upstream } from '#model';

/** Such as `impacted by sales/bronze_fx, already open with sales-team`. */
export function impactOf({ pipeline, node, owner, resolution }: Upstream): string {
  const impacted = `impacted by ${nodeLabel(pipeline, node)}`;
  if (resolution === null) return `${impacted}, already open ${owner === null ? `in ${pipeline}` : `with ${owner}`}`;
  if (resolution === 'mended') return `${impacted}, which has since been mended`;
  if (resolution === 'accepted') return `${impacted}, whose change ${owner ?? pipeline} has accepted`;
  return `${impacted}, whose incident has closed`;
}

/**
 * The opening sentences for findings that all trace to one incident of another pipeline, without their full stops.
 * Undefined for any other findings.
 */
export function impactSentences(findings: readonly Finding[]): string[] | undefined {
  const weightOf = ({ rule, node, upstream, severity }: Finding): number =>
    (rule === 'inputStale' ? 100 : 0) + (node === upstream?.input ? 10 : 0) + rankOf(severity);
  const [lead, ...others] = findings.toSorted((a, b) => weightOf(b) - weightOf(a));
  if (!lead?.upstream) return undefined;
  const graver = others.find(({ severity }) => rankOf(severity) > rankOf(lead.severity));
  return [
    `${lead.node} is ${impactOf(lead.upstream)}`,
    ...[lead, graver].flatMap((finding) => (finding ? `In ${finding.node}, ${finding.message}` : [])),
  ];
}

/** A sentence for each `dependsOn` that names no node of any pipeline. */
export function unknownInputWarnings(nodes: readonly NodeDiff[]): string[] {
  return nodes.flatMap(({ name, unknownInputs = [] }) =>
    unknownInputs.map(
      (input) =>
        `${name} depends on "${input}", which is no node of this run, nor PIPELINE/NODE of another pipeline's ` +
        'latest run in this environment. No cause is traced through it.',
    ),
  );
}
