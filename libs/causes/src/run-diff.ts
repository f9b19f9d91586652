import { rankOf, worstOf, type Cause, type NodeDiff, type Observation } from '#model';
import { Lineage } from './lineage.js';
import {
  dataChanged,
  hasFailed,
  isOpaque,
  logicChanged,
  onlyGainedRows,
  schemaChanged,
  tookNewData,
  valuesRewritten,
  wasSkipped,
} from './node-change.js';
import type { NodeComparison } from './node-diff.js';

export type TracedObservation = Observation & { source: string };

/** `isInherited` says that it is the reach of a fault above its node. */
export type Traceable = Observation & { isInherited?: boolean };

export interface Trace {
  /** Inputs before their readers. */
  nodes: NodeDiff[];
  sources: string[];
  impacted: string[];
  stale: string[];
  /** Grouped by source, in the order of `sources`. */
  observations: TracedObservation[];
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
    // Changed logic is a source wherever it is. Finding those first keeps a cycle from blaming its first node.
    for (const node of this.ordered.filter(logicChanged)) this.sources.set(node, this.logicCauses(node));
    for (const node of this.ordered) {
      const cause = this.ownCause(node);
      if (cause) this.sources.set(node, [...this.logicCauses(node), cause]);
    }
    const observations = this.ordered.flatMap((node) =>
      this.on(node).map(({ isInherited, ...observation }) => ({
        ...observation,
        source: this.blame(node, observation, isInherited).name,
      })),
    );
    const sources = this.rank(observations);
    const blamed = new Set(observations.flatMap(({ source, node }) => [source, node]));
    const nodes = this.ordered.map((node) => this.describe(node, blamed));
    const place = (name: string): number => (sources.includes(name) ? sources.indexOf(name) : sources.length);
    return {
      nodes,
      sources,
      impacted: nodes.filter(({ change }) => change === 'impacted').map(({ name }) => name),
      stale: this.stale(),
      observations: observations.sort((a, b) => place(a.source) - place(b.source)),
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

  private logicCauses(node: Node): Cause[] {
    return node.logic.map(({ kind }) => kind);
  }

  private ownCause(node: Node): Cause | undefined {
    if (hasFailed(node)) {
      const inputs = this.lineage.inputsOf(node);
      const inherited = inputs.some((input) => hasFailed(input) || wasSkipped(input) || schemaChanged(input));
      // In a cycle of failures nothing above is a source yet, and the first node becomes one.
      const explained = this.sourcesAbove(node).length > 0 || inputs.some(wasSkipped);
      return inherited && explained ? undefined : 'status';
    }
    if (logicChanged(node)) return undefined;
    // What the model finds in a node's own change began there, also where the fault is that nothing came.
    const isUnusual = this.on(node).some(({ band, isInherited }) => band && !isInherited);
    // An edited node with no table can have no finding of its own.
    const followsEdit = this.sourcesAbove(node).some((input) => logicChanged(input) && isOpaque(input));
    if (isUnusual && !followsEdit && this.faultsAbove(node).length === 0) return 'data';
    if (!dataChanged(node)) return undefined;
    const above = this.changedAbove(node);
    const sources = above.filter((input) => this.sources.has(input));
    if (sources.length === 0) return 'data';
    // New data arrives on most runs. Where that is all that happened upstream, the findings begin here.
    const isHarmless = (input: Node): boolean => this.on(input).length === 0 && !logicChanged(input);
    const isTelling =
      this.on(node).length > 0 || (valuesRewritten(node) && above.every((input) => !valuesRewritten(input)));
    return isTelling && above.every(isHarmless) && sources.every(tookNewData) ? 'data' : undefined;
  }

  /** The nodes whose change can have reached `node`, nearest first. */
  private changedAbove(node: Node): Node[] {
    return this.lineage.above(node, (input, reader) => {
      if (hasFailed(input)) return true;
      if (wasSkipped(input)) return hasFailed(reader) || wasSkipped(reader);
      if (hasFailed(reader) || wasSkipped(reader)) return schemaChanged(input);
      return dataChanged(input) || isOpaque(input);
    });
  }

  private sourcesAbove(node: Node): Node[] {
    return this.changedAbove(node).filter((input) => this.sources.has(input));
  }

  private faultsAbove(node: Node): Node[] {
    return this.lineage
      .above(node)
      .filter((input) => this.sources.has(input) && this.on(input).some(({ isInherited }) => !isInherited));
  }

  /** Of several sources, the one with a finding of the same kind, else with any, else the least ordinary. */
  private blame(node: Node, { rule, column }: Observation, isInherited = false): Node {
    // No change above explains a table that stands still. Another that stands still does.
    if (rule === 'freshness' && !dataChanged(node)) {
      const isStill = (input: Node): boolean => !dataChanged(input) && this.on(input).some((one) => one.rule === rule);
      return this.lineage.above(node, isStill).at(-1) ?? node;
    }
    if (this.sources.has(node) && !isInherited) return node;
    const suspicion = (source: Node): number[] => [
      Number(this.on(source).some((other) => other.rule === rule && other.column === column)),
      Number(this.on(source).some((other) => other.rule !== 'logicChanged' && !other.isInherited)),
      rankOf(worstOf(this.on(source))),
      Number(logicChanged(source)),
      Number(!tookNewData(source)),
    ];
    const suspects = isInherited ? this.faultsAbove(node) : this.sourcesAbove(node);
    return byDescending(suspects, suspicion)[0] ?? node;
  }

  private rank(observations: readonly TracedObservation[]): string[] {
    const sources = this.ordered.filter((node) => this.sources.has(node));
    return byDescending(sources, (node) => {
      const traced = observations.filter(({ source }) => source === node.name);
      return [
        rankOf(worstOf(traced)),
        Number(hasFailed(node) || traced.some(({ rule }) => rule === 'nodeFailed')),
        traced.length,
        Number(logicChanged(node) && dataChanged(node)),
        Number(valuesRewritten(node)),
        Number(dataChanged(node) && !tookNewData(node)),
        Number(logicChanged(node)),
      ];
    }).map(({ name }) => name);
  }

  private describe(node: Node, blamed: ReadonlySet<string>): NodeDiff {
    const change = this.changeOf(node);
    const { name, ...facts } = node;
    return {
      name,
      change,
      causes: this.sources.get(node) ?? [],
      impactedBy: change === 'impacted' ? this.sourcesAbove(node).map((source) => source.name) : [],
      routine: (change === 'source' || change === 'impacted') && !this.isInIncident(node, blamed),
      ...facts,
    };
  }

  private isInIncident(node: Node, blamed: ReadonlySet<string>): boolean {
    if (blamed.has(node.name)) return true;
    if (this.sources.has(node) || onlyGainedRows(node)) return false;
    return this.sourcesAbove(node).some(({ name }) => blamed.has(name));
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

/** A stable sort by scores, the first of which counts most. */
function byDescending<T>(items: readonly T[], scoresOf: (item: T) => number[]): T[] {
  return items
    .map((item) => ({ item, scores: scoresOf(item) }))
    .sort((a, b) => b.scores.map((score, index) => score - a.scores[index]!).find((gap) => gap !== 0) ?? 0)
    .map(({ item }) => item);
}
