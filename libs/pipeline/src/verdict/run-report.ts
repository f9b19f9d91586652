import type { Trace } from '#causes';
import type { RunRecord } from '#history';
import { listed, worstOf, type Finding, type NodeDiff, type RunDiff } from '#model';
import { summarize } from '#report';

export interface RunVerdict extends Omit<Trace, 'observations' | 'questions'> {
  findings: Finding[];
  late?: boolean;
}

export function runDiffOf(run: RunRecord, baseline: RunRecord | null, verdict: RunVerdict): RunDiff {
  const { nodes, sources, impacted, stale, findings, late = false } = verdict;
  const facts = {
    run: { pipeline: run.pipeline, id: run.id },
    baseline: baseline && { pipeline: baseline.pipeline, id: baseline.id },
    environment: run.environment,
    startedAt: run.startedAt,
    late,
    sources,
    impacted,
    stale,
    commit: { before: baseline?.gitCommit ?? null, after: run.gitCommit },
    nodes,
    findings,
  };
  const mistaken = nodes.filter(({ table }) => table?.error && table.status !== 'error').map(({ name }) => name);
  const mistakes = mistaken.length > 0 ? ` Some settings could not be applied to ${listed(mistaken)}.` : '';
  const hasError = mistaken.length > 0 || nodes.some(({ table }) => table?.status === 'error');
  const status = hasError ? 'error' : (worstOf(findings) ?? 'ok');
  return {
    reportVersion: 1,
    status,
    summary: summarize(facts) + mistakes,
    ...facts,
    nodes: nodes.map(withErrorStatus),
  };
}

/** The rules and the trace need to know whether such a table changed. A report says `error` wherever it has one. */
function withErrorStatus(node: NodeDiff): NodeDiff {
  return node.table?.error ? { ...node, table: { ...node.table, status: 'error' } } : node;
}
