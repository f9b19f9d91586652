import { rankOf, worstOf, type Cause, type NodeDiff, type Question } from '#model';
import { Blame, type Traceable, type TracedObservation } from './blame.js';
import { Lineage } from './lineage.js';
import {
  changedAbove,
  dataChanged,
  hasFailed,
  isEdited,
  isOpaque,
  schemaChanged,
  tookNewData,
  valuesRewritten,
  wasSkipped,
} from './node-change.js';
import type { NodeComparison } from './node-diff.js';
import { questionsOf } from './questions.js';
import { byDescending } from './ranking.js';

export interface Trace {
  /** Inputs before their readers. */
  nodes: NodeDiff[];
  sources: string[];
  impacted: string[];
  stale: string[];
  /** Grouped by source, in the order of `sources`. */
  observations: TracedObservation[];
  /** By node: what a replay could add to this trace. */
  questions: Map<string, Question>;
}

/** Says where each change began and what it reached, and traces each observation to one source. */
export function traceRun(comparisons: readonly NodeComparison[], observations: readonly Traceable[]): Trace {
  return new Tracer(comparisons, observations).trace();
}

type Node = NodeComparison;

class Tracer {
  private readonly lineage: Lineage<Node>;
  private readonly ordered: Node[];
  private readonly observed = new Map<string, Traceable[]>();
  /** Each source, with its causes. */
  private readonly sources = new Map<Node, Cause[]>();

  constructor(comparisons: readonly Node[], observations: readonly Traceable[]) {
    this.lineage = new Lineage(comparisons);
    this.ordered = this.lineage.inOrder();
    for (const { name } of comparisons) this.observed.set(name, []);
    for (const observation of observations) this.observed.get(observation.node)?.push(observation);
  }

  trace(): Trace {
    // An edit is a source wherever it is. Finding those first keeps a cycle from blaming its first node.
    for (const node of this.ordered.filter(isEdited))
      this.sources.set(
        node,
        node.logic.map(({ kind }) => kind),
      );
    const blame = new Blame(this.lineage, this.sources);
    const observations = this.ordered.flatMap((node) => {
      const cause = this.ownCause(node);
      if (cause) this.sources.set(node, [...(this.sources.get(node) ?? []), cause]);
      const traced = blame.trace(node, this.on(node));
      if (!this.sources.has(node) && traced.some(({ source }) => source === node.name))
        this.sources.set(node, ['data']);
      return traced;
    });
    const sources = this.rank(observations);
    const blamed = new Set(observations.flatMap(({ source, node }) => [source, node]));
    const reached = blame.reach(observations);
    const nodes = this.ordered.map((node) => this.describe(node, blamed, reached.get(node.name)));
    const place = (name: string): number => (sources.includes(name) ? sources.indexOf(name) : sources.length);
    return {
      nodes,
      sources,
      impacted: nodes.filter(({ change }) => change === 'impacted').map(({ name }) => name),
      stale: this.stale(),
      observations: observations.sort((a, b) => place(a.source) - place(b.source)),
      questions: questionsOf(this.lineage, observations, blame.inDoubt),
    };
  }

  private stale(): string[] {
    const failed = this.ordered.filter(hasFailed);
    // `dbt build` skips what is below a failed test.
    const stopped = this.ordered.filter(
      (node) =>
        !wasSkipped(node) && this.on(node).some(({ rule, severity }) => rule === 'testFailed' && severity === 'fail'),
    );
    const left = new Set([
      ...failed,
      ...[...failed, ...stopped].flatMap((node) =>
        this.lineage.below(node, (_, reader) => wasSkipped(reader) || hasFailed(reader)),
      ),
    ]);
    return this.ordered.filter((node) => left.has(node) && node.status.before !== null).map(({ name }) => name);
  }

  private on(node: Node): Traceable[] {
    return this.observed.get(node.name) ?? [];
  }

  /** Why its change began here, whatever was found in it. */
  private ownCause(node: Node): Cause | undefined {
    if (hasFailed(node)) {
      const inputs = this.lineage.inputsOf(node);
      const inherited = inputs.some((input) => hasFailed(input) || wasSkipped(input) || schemaChanged(input));
      // In a cycle of failures nothing above is a source yet, and the first node becomes one.
      const explained = this.sourcesAbove(node).length > 0 || inputs.some(wasSkipped);
      return inherited && explained ? undefined : 'status';
    }
    if (isEdited(node) || !dataChanged(node)) return undefined;
    const above = changedAbove(this.lineage, node);
    const sources = above.filter((input) => this.sources.has(input));
    if (sources.length === 0) return 'data';
    // New data arrives on most runs, and rewrites no old value.
    const isHarmless = (input: Node): boolean =>
      this.on(input).length === 0 && !isEdited(input) && !valuesRewritten(input);
    const isOwn = valuesRewritten(node) && !node.proof?.inputs && above.every(isHarmless);
    return isOwn && sources.every(tookNewData) ? 'data' : undefined;
  }

  private sourcesAbove(node: Node): Node[] {
    return changedAbove(this.lineage, node).filter((input) => this.sources.has(input));
  }

  private rank(observations: readonly TracedObservation[]): string[] {
    const sources = this.ordered.filter((node) => this.sources.has(node));
    return byDescending(sources, (node) => {
      const traced = observations.filter(({ source }) => source === node.name);
      return [
        rankOf(worstOf(traced)),
        Number(hasFailed(node) || traced.some(({ rule }) => rule === 'nodeFailed')),
        traced.length,
        Number(observations.some(({ suspects }) => suspects?.includes(node.name))),
        Number(isEdited(node) && dataChanged(node)),
        Number(valuesRewritten(node)),
        Number(dataChanged(node) && !tookNewData(node)),
        Number(isEdited(node)),
      ];
    }).map(({ name }) => name);
  }

  private describe(node: Node, blamed: ReadonlySet<string>, reachedBy: NodeDiff['reachedBy']): NodeDiff {
    const change = this.changeOf(node);
    const { name, hasSql: _hasSql, turnsOver: _turnsOver, ...facts } = node;
    return {
      name,
      change,
      causes: this.sources.get(node) ?? [],
      impactedBy: change === 'impacted' ? this.sourcesAbove(node).map((source) => source.name) : [],
      routine: (change === 'source' || change === 'impacted') && !blamed.has(name) && !reachedBy,
      ...(reachedBy && { reachedBy }),
      ...facts,
    };
  }

  private changeOf(node: Node): NodeDiff['change'] {
    if (this.sources.has(node)) return 'source';
    if (node.status.after === null) return 'removed';
    if (wasSkipped(node)) return node.status.before === null ? 'added' : 'skipped';
    if (hasFailed(node) || dataChanged(node)) return 'impacted';
    if (node.table?.status === 'error') return 'unknown';
    if (node.status.before === null) return 'added';
    if (!isOpaque(node)) return 'unchanged';
    if (this.sourcesAbove(node).length === 0) return node.table === null ? 'unchanged' : 'unknown';
    // A change went in. It is known to have come out only where a table below changed.
    return this.lineage.below(node, (input) => isOpaque(input)).some(dataChanged) ? 'impacted' : 'unknown';
  }
}
