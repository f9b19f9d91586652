import type { Lineage } from './lineage.js';
import { DIRECT, isBlank, NO_MARK, passOn, united, type Mark } from './mark.js';
import { dataChanged, hasFailed, isOpaque, wasSkipped } from './node-change.js';
import type { NodeComparison } from './node-diff.js';

type Node = NodeComparison;

/** A finding, an edit, or a change that raised nothing. */
export type Event = { kind: 'finding'; rule: string; isInOldRows: boolean } | { kind: 'edit' } | { kind: 'change' };

/** An event at one node, which spreads down the lineage. */
export class Origin {
  private marks: Map<Node, Mark> | undefined;

  constructor(
    private readonly lineage: Lineage<Node>,
    readonly node: Node,
    private readonly mark: Mark,
    readonly event: Event,
    /** The node that is to blame for it. */
    readonly source: Node = node,
  ) {}

  markAt(node: Node): Mark {
    return (this.marks ??= this.spread(() => true)).get(node) ?? NO_MARK;
  }

  /** The nodes whose tables show it, each with the columns that do. */
  reach(): Map<Node, string[]> {
    const shown = this.spread((node, mark) => this.shownIn(node, mark) !== undefined);
    shown.delete(this.node);
    return new Map([...shown].map(([node, mark]) => [node, this.shownIn(node, mark) ?? []]));
  }

  private spread(holds: (node: Node, mark: Mark) => boolean): Map<Node, Mark> {
    const marks = new Map([[this.node, this.mark]]);
    const waiting = new Set([this.node]);
    // A mark only ever grows, so this ends in a cycle too.
    for (const input of waiting) {
      waiting.delete(input);
      for (const reader of this.lineage.readersOf(input)) {
        const known = marks.get(reader) ?? NO_MARK;
        const mark = united([known, passOn(marks.get(input) ?? NO_MARK, input, reader)]);
        if (isBlank(mark) || weightOf(mark) === weightOf(known) || !holds(reader, mark)) continue;
        marks.set(reader, mark);
        waiting.add(reader);
      }
    }
    return marks;
  }

  /** Undefined where the node's table gives no sign of it. With no columns, its rows do. */
  private shownIn(node: Node, mark: Mark): string[] | undefined {
    if (hasFailed(node) || wasSkipped(node) || node.status.after === null) return undefined;
    const columns = [...mark.values].flatMap(([name, grade]) => (grade === DIRECT ? name : []));
    const isOfRows = mark.rows === DIRECT;
    // Where the fault is that nothing came, it shows in the tables that stood still.
    const isSame = dataChanged(node) !== dataChanged(this.node) && !isOpaque(node) && !isOpaque(this.node);
    if (isSame) return undefined;
    const { rows, explanations = [], schema } = node.table ?? {};
    const isReshaped = (name: string): boolean =>
      !!schema &&
      [...schema.added, ...schema.removed, ...schema.retyped, ...(schema.renamed ?? []).map(({ to }) => ({ name: to }))] //
        .some((column) => column.name === name);
    const isRewritten = (name: string): boolean =>
      Object.hasOwn(rows?.changedByColumn ?? {}, name) || explanations.some(({ column }) => column === name);
    const isInOldRows = this.event.kind === 'finding' && this.event.isInOldRows;
    const mayBeInNewRows = !rows || (!isInOldRows && rows.added > 0);
    // With no key, a changed row is one that went and one that came, and the counts do not say in which column.
    const isUnpaired = rows?.mode === 'multiset' && rows.added > 0 && rows.removed > 0 && !isWindow(node);
    const mayBeRewritten = (name: string): boolean => isUnpaired && !this.hasSteadyInputs(node, name);
    const shown = columns.filter(
      (name) => mayBeInNewRows || mayBeRewritten(name) || isRewritten(name) || isReshaped(name),
    );
    const lostOldRows = !!rows && rows.changed + rows.removed > 0 && !node.turnsOver;
    if (isOfRows && (!isInOldRows || !rows || lostOldRows)) return [];
    return shown.length > 0 ? shown : undefined;
  }

  /** Whether every column that goes into this one is known to be as it was. */
  private hasSteadyInputs(node: Node, name: string): boolean {
    const from = node.lineage?.columns.find((column) => column.name === name)?.from;
    return !!from?.every((ref) => {
      const rows = this.lineage.inputsOf(node).find((input) => input.name === ref.node)?.table?.rows;
      return !!rows && rows.added + rows.removed === 0 && !Object.hasOwn(rows.changedByColumn, ref.column);
    });
  }
}

/** It turns over a few rows at a time, and is not written anew. */
const isWindow = ({ turnsOver, table }: Node): boolean =>
  !!turnsOver && !!table?.rows && table.rows.removed < table.rows.unchanged;

const weightOf = ({ values, rows, every }: Mark): number =>
  [...values.values()].reduce((sum, grade) => sum + grade, rows + every);
