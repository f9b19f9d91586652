import { SCHEMA_RULES, touchOf, type Finding, type NodeDiff, type Observation } from '#model';
import type { Lineage } from './lineage.js';
import { DIRECT, gradeOf, markOfChange, markOfEdit, markOfFinding } from './mark.js';
import { changedAbove, dataChanged, hasFailed, isEdited, schemaChanged, tookNewData } from './node-change.js';
import type { NodeComparison } from './node-diff.js';
import { Origin } from './origin.js';
import { allFirst, byDescending } from './ranking.js';

export type TracedObservation = Observation & Pick<Finding, 'source' | 'suspects'>;

export interface Traceable extends Observation {
  /** It is the reach of a fault above its node. */
  isInherited?: boolean;
  /** It is of rows that were there before the run. */
  isInOldRows?: boolean;
}

type Node = NodeComparison;

interface Suspect {
  origin: Origin;
  /** The first counts most. */
  scores: number[];
}

/** The nodes above one, nearest first. */
type Above = Record<'all' | 'changed', readonly Node[]>;

/** Traces findings to their sources. It is given the nodes in order, inputs before their readers. */
export class Blame {
  /** The nodes with a finding that no fault above explains, or that several may. */
  readonly inDoubt = new Set<Node>();
  /** By node: its edit, and its findings that are no mere reach of another. */
  private readonly faults = new Map<Node, Origin[]>();
  private readonly changes = new Map<Node, Origin>();
  private readonly stillAt = new Set<Node>();

  constructor(
    private readonly lineage: Lineage<Node>,
    private readonly sources: ReadonlyMap<Node, unknown>,
  ) {
    for (const node of lineage.nodes.filter(isEdited))
      this.faults.set(node, [new Origin(lineage, node, markOfEdit(node), { kind: 'edit' })]);
  }

  trace(node: Node, observations: readonly Traceable[]): TracedObservation[] {
    if (observations.length === 0) return [];
    const above: Above = {
      all: this.lineage.above(node),
      changed: changedAbove(this.lineage, node),
    };
    const found: Origin[] = [];
    const traced = observations.map((given): TracedObservation => {
      const { isInherited: _isInherited, isInOldRows, ...observation } = given;
      const [source = node, ...others] = this.suspectsOf(node, given, above);
      const { rule } = observation;
      // The edit has its origin already, and a slow node spoils nothing.
      const isSilent = rule === 'logicChanged' || rule === 'duration';
      // A test of the table does not say where the fault shows, so it adds nothing to one that is known.
      const isKnown = isOfTable(given) && (source !== node ? !this.inDoubt.has(node) : this.faults.has(node));
      if (!isSilent && !isKnown) {
        const isOld = isInOldRows ?? (dataChanged(node) && node.table?.rows?.added === 0);
        const isNews = source === node ? !this.isOfEdit(node, given) : this.inDoubt.has(node) || !given.isInherited;
        const event = { kind: 'finding', rule, isInOldRows: isOld } as const;
        if (isNews) found.push(new Origin(this.lineage, node, markOfFinding(given), event, source));
      }
      const suspects = others.length > 0 && { suspects: [source, ...others].map(({ name }) => name) };
      return { ...observation, source: source.name, ...suspects };
    });
    if (found.length > 0) this.faults.set(node, [...(this.faults.get(node) ?? []), ...found]);
    return traced;
  }

  /** By node: the sources whose faults its table shows, and in which columns. */
  reach(traced: readonly TracedObservation[]): Map<string, NonNullable<NodeDiff['reachedBy']>> {
    const reached = new Map<string, Map<string, string[]>>();
    const add = (node: string, source: string, columns: string[]): void => {
      if (node === source) return;
      const own = reached.get(node) ?? new Map<string, string[]>();
      const known = own.get(source);
      // Where rows are wrong, every column is.
      const isOfRows = known?.length === 0 || columns.length === 0;
      reached.set(node, own.set(source, isOfRows ? [] : [...new Set([...(known ?? []), ...columns])]));
    };
    const blamed = new Set(traced.map(({ source }) => source));
    for (const origin of [...this.faults.values()].flat().filter(({ source }) => blamed.has(source.name)))
      for (const [node, columns] of origin.reach()) add(node.name, origin.source.name, columns);
    const unforeseen = traced.filter(
      ({ node, source, rule }) => rule !== 'duration' && !reached.get(node)?.has(source),
    );
    for (const { node, source, column } of unforeseen) add(node, source, column === null ? [] : [column]);
    return new Map(
      [...reached].map(([node, own]) => [node, [...own].map(([source, columns]) => ({ source, columns }))]),
    );
  }

  /** A replay has said all that the edit did, so what is found of it adds nothing. */
  private isOfEdit(node: Node, { column }: Traceable): boolean {
    const touch = touchOf(node);
    return typeof touch === 'object' && !!touch.effect && gradeOf(markOfEdit(node), column) > 0;
  }

  /** The likeliest sources, which the evidence does not choose between. None means the node itself. */
  private suspectsOf(node: Node, observation: Traceable, { all, changed }: Above): Node[] {
    const { rule, isInherited, band } = observation;
    if (rule === 'logicChanged') return [];
    if (rule === 'freshness' && !dataChanged(node)) {
      // No change above explains a table that stands still. Another that stands still does.
      this.stillAt.add(node);
      return this.lineage.above(node, (input) => this.stillAt.has(input)).slice(-1);
    }
    if (hasFailed(node)) return this.sources.has(node) ? [] : this.behindFailure(changed);
    // Rows that did not come change nothing on their way down.
    const reaching = isInherited ? all : changed;
    const faults = [node, ...reaching]
      .flatMap((one) => this.faults.get(one) ?? [])
      .flatMap((origin) => this.suspect(origin, node, observation));
    const isProved = node.proof?.inputs !== undefined;
    // Only a replay shows that a node adds nothing of its own to its inputs. What else the model finds began here.
    const mayBeQuiet = isProved || (faults.length === 0 && !band);
    const quiet = (mayBeQuiet ? changed : [])
      .filter((input) => this.sources.has(input) && !isEdited(input) && (isProved || !tookNewData(input)))
      .flatMap((input) => this.suspect(this.changeOf(input), node, observation));
    const best = allFirst([...faults, ...quiet], ({ scores }) => scores);
    const suspects = [...new Set(best.map(({ origin }) => origin.source))];
    if (faults.length === 0 || suspects.length > 1) this.inDoubt.add(node);
    return suspects;
  }

  private suspect(origin: Origin, node: Node, { rule, column, isInOldRows }: Traceable): Suspect[] {
    const mark = origin.markAt(node);
    const { event } = origin;
    const isEdit = event.kind === 'edit';
    let grade = gradeOf(mark, column);
    if (isOfTable({ rule, column }) && event.kind !== 'change')
      grade = Math.max(grade, mark.every, ...mark.values.values());
    if (SCHEMA_RULES.includes(rule)) {
      const isExact = isEdit && typeof touchOf(origin.node) === 'object';
      grade = !canReshape(origin) ? 0 : isExact ? (mark.values.get(column ?? '') ?? 0) : grade;
    }
    if (grade === 0) return [];
    // New rows above do not rewrite old ones below, and an edit does.
    const rewrites = isEdit && isInOldRows === true;
    const isAlike = event.kind === 'finding' ? event.rule === rule : rewrites && grade < DIRECT;
    return [{ origin, scores: [grade + Number(rewrites), Number(event.kind !== 'change'), Number(isAlike)] }];
  }

  private changeOf(node: Node): Origin {
    const origin = this.changes.get(node) ?? new Origin(this.lineage, node, markOfChange(node), { kind: 'change' });
    this.changes.set(node, origin);
    return origin;
  }

  /** A node fails on an input that failed, or else on one whose schema changed. */
  private behindFailure(above: readonly Node[]): Node[] {
    const reshaped = above.flatMap((input) =>
      (this.faults.get(input) ?? []).filter((origin) => origin.event.kind === 'finding' && canReshape(origin)),
    );
    const sources = above.filter((input) => this.sources.has(input));
    const ranked = byDescending([...sources, ...reshaped.map(({ source }) => source)], (source) => [
      Number(hasFailed(source)),
      Number(reshaped.some((origin) => origin.source === source)),
      Number(this.faults.has(source)),
      Number(!tookNewData(source)),
    ]);
    return ranked.slice(0, 1);
  }
}

/** A test that names no column may be of the rows, or of any of the columns. */
const isOfTable = ({ rule, column }: Pick<Observation, 'rule' | 'column'>): boolean =>
  rule === 'testFailed' && column === null;

/** Neither rows nor values change a schema. */
function canReshape({ event, node }: Origin): boolean {
  if (event.kind === 'finding') return SCHEMA_RULES.includes(event.rule);
  return event.kind === 'edit' || schemaChanged(node);
}
