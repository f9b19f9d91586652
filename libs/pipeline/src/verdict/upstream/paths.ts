import { Lineage, type TracedObservation } from '#causes';
import { hasNameInAnyCase, knownLineage, nodeLabel, type ColumnLineage, type ColumnRef, type NodeDiff } from '#model';
import type { ComparedRun } from '../compared.js';
import type { Judgement } from '../judge-run.js';
import { ROW_RULES, type InputFault } from './faults.js';
import type { Link } from './links.js';

/** How well a fault of an input explains a finding. */
export const FIT = { none: 0, rows: 1, column: 2, exact: 3 } as const;
type Fit = (typeof FIT)[keyof typeof FIT];

/** A node of the run, or one of another pipeline that a `dependsOn` names. */
interface Step {
  name: string;
  dependsOn: readonly string[];
  diff?: NodeDiff;
  lineage?: ColumnLineage | null;
  /** In this run or its baseline. Undefined where its table is not seen. */
  columns?: string[];
  /** Its SQL and why it failed. */
  text?: string;
}

/** The columns of a node, in lower case, that go into a finding's values, and those that choose its rows. */
type Behind = Record<'values' | 'rows', Set<string>>;

/** Nothing that an input holds explains these. */
export const OWN_RULES: readonly string[] = ['logicChanged', 'duration', 'nodeRemoved', 'checkFailed', 'inputStale'];
const BREAKING_RULES = ['columnRemoved', 'columnRetyped', 'columnRenamed'];

/** The ways from a run's inputs to its findings. */
export class Paths {
  private readonly steps = new Map<string, Step>();
  private readonly graph: Lineage<Step>;

  constructor(
    { nodes, baseline }: ComparedRun,
    private readonly judgement: Judgement,
    links: readonly Link[],
  ) {
    const diffs = new Map(judgement.nodes.map((diff) => [diff.name, diff]));
    for (const link of links) this.steps.set(entryOf(link), { name: entryOf(link), dependsOn: [] });
    for (const { record } of nodes) {
      const { name, node, snapshot } = record;
      const diff = diffs.get(name);
      const earlier = baseline.nodes.get(name)?.snapshot?.profile.columns ?? [];
      this.steps.set(name, {
        name,
        dependsOn: node.dependsOn ?? [],
        diff,
        lineage: knownLineage(record.lineage),
        columns: snapshot ? [...snapshot.profile.columns, ...earlier].map((column) => column.name) : undefined,
        text: [node.compiledSql ?? node.sql, node.error].join(' ').trim(),
      });
    }
    this.graph = new Lineage([...this.steps.values()]);
  }

  /** Whether the run took anything from the input. */
  isRead({ reader, isSameTable }: Link): boolean {
    const hasRun = ({ diff }: Step): boolean => diff?.status.after === 'success' || diff?.status.after === 'failed';
    const readers = isSameTable ? [...this.steps.values()].filter((one) => one.dependsOn.includes(reader.name)) : [];
    return reader.node.status !== 'skipped' || readers.some(hasRun);
  }

  /** Whether an edit of the node is among the causes of its change. */
  isEdited(name: string): boolean {
    return this.steps.get(name)?.diff?.causes.some((cause) => cause !== 'data' && cause !== 'status') ?? false;
  }

  /** How well each fault explains a finding. Only one that enters at the finding's source, or above it, can. */
  fitsOf(finding: TracedObservation): (fault: InputFault) => Fit {
    const [source, node] = [this.steps.get(finding.source), this.steps.get(finding.node)];
    if (!source || !node || OWN_RULES.includes(finding.rule)) return () => FIT.none;
    const above = (passes: (input: Step) => boolean): Set<string> =>
      new Set([source, ...this.graph.above(source, passes)].map(({ name }) => name));
    const mayDiffer = ({ diff }: Step): boolean => diff?.table?.status !== 'identical';
    const [any, changed] = [above(() => true), above(mayDiffer)];
    // Where an input has findings, the trace has weighed them, and found that this one begins below.
    const unweighed = above((input) => mayDiffer(input) && this.findingsOn(input.name).length === 0);
    const entries = { stale: any, still: any, rows: unweighed, column: changed, other: changed };
    const behind = this.columnsBehind(node, finding);
    return (fault) => {
      const entry = entryOf(fault.link);
      if (!entries[fault.kind].has(entry)) return FIT.none;
      const fit = this.fitOf(fault, finding, behind.get(entry) ?? { values: new Set(), rows: new Set() });
      if (entry === source.name || !this.isEdited(source.name)) return fit;
      return fit === FIT.exact && source.diff?.proof?.edit?.basis !== 'replay' ? fit : FIT.none;
    };
  }

  private fitOf(fault: InputFault, { node, rule, column }: TracedObservation, { values, rows }: Behind): Fit {
    const { kind, finding: theirs } = fault;
    const isAtTable = entryOf(fault.link) === node;
    const faulty = fault.column?.toLowerCase();
    if (rule === 'tableUnreadable')
      return isAtTable && (theirs.rule === rule || kind === 'stale') ? FIT.exact : FIT.none;
    if (rule === 'nodeFailed') {
      const text = this.steps.get(node)?.text?.toLowerCase();
      const breaks = faulty !== undefined && BREAKING_RULES.includes(theirs.rule) && (!text || text.includes(faulty));
      return breaks ? FIT.column : FIT.none;
    }
    if (faulty !== undefined) {
      // A new column changes no other, and only a new or renamed one explains it.
      if ([rule, theirs.rule].includes('columnAdded') && theirs.rule !== rule && theirs.rule !== 'columnRenamed')
        return FIT.none;
      if (values.has(faulty)) return theirs.rule === rule ? FIT.exact : FIT.column;
      return rows.has(faulty) && !BREAKING_RULES.includes(rule) ? FIT.rows : FIT.none;
    }
    if (theirs.rule === rule && column === null) return FIT.exact;
    if (kind === 'other' || rule === 'columnAdded' || BREAKING_RULES.includes(rule)) return FIT.none;
    if (column === null || rule === 'freshness') return FIT.rows;
    // Rows that never came leave a join with no match, and alter no value.
    if (kind !== 'rows') return rule === 'nullRate' && values.size > 0 && !isAtTable ? FIT.rows : FIT.none;
    return values.size > 0 || this.findingsOn(node).some((one) => ROW_RULES.includes(one.rule)) ? FIT.rows : FIT.none;
  }

  private findingsOn(name: string): TracedObservation[] {
    return this.judgement.observations.filter(({ node }) => node === name);
  }

  private columnsBehind(start: Step, { rule, column }: TracedObservation): Map<string, Behind> {
    const isOfCount = rule === 'rowCount' || rule === 'repeatedKeys';
    const own = column === null ? (!isOfCount && start.columns) || [] : [column];
    const choosing = [start, ...this.graph.above(start)].flatMap(({ lineage }) => lineage?.rows ?? []);
    const behind = new Map<string, Behind>();
    const follow = (kind: keyof Behind, queue: ColumnRef[]): void => {
      for (const { node, column: name } of queue) {
        const seen = behind.get(node) ?? { values: new Set(), rows: new Set() };
        const step = this.steps.get(node);
        if (!step || seen[kind].has(name.toLowerCase())) continue;
        seen[kind].add(name.toLowerCase());
        behind.set(node, seen);
        queue.push(...this.inputColumnsOf(step, name));
      }
    };
    follow(
      'values',
      own.map((name) => ({ node: start.name, column: name })),
    );
    follow('rows', choosing);
    return behind;
  }

  /** By the node's lineage, or else by name. A column that no input is seen to have may come from any. */
  private inputColumnsOf(step: Step, column: string): ColumnRef[] {
    const from = step.lineage?.columns.find(({ name }) => hasNameInAnyCase([name], column))?.from ?? [];
    if (from.length > 0) return from;
    const inputs = this.graph.inputsOf(step);
    const holders = inputs.filter(({ columns }) => !columns || hasNameInAnyCase(columns, column));
    return (holders.length > 0 ? holders : inputs).map(({ name }) => ({ node: name, column }));
  }
}

/** What the input is called in the run. */
export function entryOf({ reader, writer, isSameTable }: Link): string {
  return isSameTable ? reader.name : nodeLabel(writer.pipeline, writer.name);
}
