import type { Cell, ColumnProfile, Direction, NodeDiff, NodeState, RuleLevel, Rules, Severity, Unit } from '#model';

/** What the rules see of one node, or of one of its segments. */
export interface Evidence {
  /** Those of the run before. The model sees no change in a column that has only now come back. */
  lastColumns?: readonly string[];
  /** Null where the node has nothing to be compared with. */
  before: NodeState | null;
  after: NodeState;
  diff: Pick<NodeDiff, 'logic' | 'table' | 'proof'>;
  key: readonly string[];
  /** The columns whose values do not matter. */
  exclude: readonly string[];
  /** The node's last few sound states before `before`, oldest first. They show what is usual for it. */
  earlier?: readonly NodeState[];
  isSegment?: boolean;
  /** The model has judged the node's change, so no fixed default applies. */
  isModelled?: boolean;
  /** The table declares no types, so they move with its values. */
  hasInferredTypes?: boolean;
  /** A schedule watches the node's table. */
  isScheduled?: boolean;
}

export type Rule = EventRule | ThresholdRule;

type NameOf<Setting, All = Rules> = { [Name in keyof All]-?: Setting extends All[Name] ? Name : never }[keyof All];

/** A rule about something that did or did not happen. */
export interface EventRule {
  kind: 'event';
  /** The config can set the rule once `Rules` has this name. */
  name: string;
  severity: Severity | 'off';
  /** The model raises it by default, and `detect` holds only where the config sets it or there is no history. */
  isModelled?: boolean;
  suits?: ThresholdRule['suits'];
  /** Rules of one family can undo each other, as removing a column undoes adding it. */
  family?: string;
  detect(evidence: Evidence): Occurrence[];
}

export interface Occurrence {
  column: string | null;
  before: Cell;
  after: Cell;
  message: string;
  /** At most a warning. */
  mild?: boolean;
  /** A failure, unless the config sets the rule. */
  grave?: boolean;
  /** Healthy tables do this too, so it counts only where the config sets the rule. */
  ordinary?: boolean;
  /** The rows that it concerns, for `minChange`. */
  rows?: number;
}

/** A rule about a number: how far it moved, whether it is within bounds, and whether its history expects it. */
export interface ThresholdRule<Column extends string | null = string | null> {
  kind: 'threshold';
  name: NameOf<{ warn: 'auto' }> | Extract<keyof RuleLevel['rules'], `measures.${string}`>;
  /** They hold where there is no history at all, and fill in what the config leaves out beside a number of its own. */
  defaults?: { unit: Unit; warn?: number; fail?: number; direction?: Direction };
  /** `auto` judges this number itself. For any other rule it means the model of the node's change. */
  learnsLevel?: boolean;
  /** Whether the fixed default suits a column. */
  suits?(before: ColumnProfile, rows: number): boolean;
  /** Set for a measure that rises as a healthy table grows. */
  grows?: boolean;
  /** The measure is itself a change since `previous`, and so is judged as a move from 0. */
  stepwise?: boolean;
  /** A column is judged only where its own level of the config sets the rule. */
  columnsOptIn?: boolean;
  /** Null stands for the whole node. */
  columns(evidence: Evidence): Column[];
  /** Undefined where it was not measured, and null where it was and has no value. */
  valueOf(state: NodeState, column: Column, previous: NodeState | null): number | null | undefined;
  /** Such as `the mean of price`. */
  label(column: Column): string;
  format?(value: number): string;
  /** What a move is divided by to be in `unit`. By default a share is of the value before, and an amount is as it is. */
  yardstick?(move: Move<Column>, unit: Unit): number | undefined;
  /** Too slight to count, unless the config sets `minChange`. */
  isSlight?(move: Move<Column>): boolean;
  /** Replaces the usual message, or the move itself by a more telling one. */
  restate?(move: Move<Column>): { before?: number; after?: number; message: string } | undefined;
}

export interface Move<Column extends string | null = string | null> {
  evidence: Evidence;
  column: Column;
  before: number;
  after: number;
}

export const WHOLE_NODE = (): null[] => [null];
