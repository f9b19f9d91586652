import type { NodeDiff, RunDiff } from '#model';

const UNSEEN = { before: null, after: null };

/** The run's nodes, after a stand-in for each node of another pipeline at which findings begin. */
export function withUpstreamNodes({ nodes, findings }: RunDiff): NodeDiff[] {
  const entries = findings.flatMap(({ source, upstream }) => (upstream ? { source, input: upstream.input } : []));
  const standIns = [...new Set(entries.map(({ source }) => source))].map((name): NodeDiff => ({
    name,
    change: 'source',
    causes: [],
    impactedBy: [],
    routine: false,
    dependsOn: [],
    owner: null,
    baseline: null,
    status: UNSEEN,
    durationMs: UNSEEN,
    rowsWritten: UNSEEN,
    logic: [],
    table: null,
  }));
  const sourcesOf = (name: string): string[] =>
    entries.filter(({ input }) => input === name).map(({ source }) => source);
  return [...standIns, ...nodes.map((node) => ({ ...node, dependsOn: [...node.dependsOn, ...sourcesOf(node.name)] }))];
}
