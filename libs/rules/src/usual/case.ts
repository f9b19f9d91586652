import type { Fault, NodeChange, RowsProfile, Severity } from '#model';
import type { PastChange } from './lessons.js';

/** A node's change, with all that it is judged by. */
export interface Case {
  node: string;
  change: NodeChange;
  /** Oldest first. */
  past: readonly PastChange[];
  before: RowsProfile;
  after: RowsProfile;
  key: readonly string[];
  exclude: readonly string[];
  /** The earlier faults that have been neither mended nor accepted. */
  faults: readonly Fault[];
  /** The rows that differ from the baseline's, where this run ends a failure that the model did not find. */
  sinceSound?: { removed: number; changedByColumn: Record<string, number> };
  /** A threshold of the config has spoken of the number of rows. */
  isCountTold?: boolean;
  /** Absent where data enters: at a node with no known inputs. */
  inputs?: Inputs;
}

/** What the nodes above did in this run. */
export interface Inputs {
  /** Whether the node's own logic is known to be as it was, is known to differ, or is not described. */
  logic: 'same' | 'edited' | 'unknown';
  /** `added` rows alone came, old rows were `rewritten` too, or something was `mended` or edited. */
  did: 'nothing' | 'added' | 'rewritten' | 'mended';
  /** The rows of the largest input. */
  rows: number;
  /** An input whose every new row it has always passed on, and how many that brought now. */
  mirrored?: { name: string; added: number; runs: number };
  /** The gravest finding above that can reach the node, and whether this run brought it. */
  fault?: { severity: Severity; isNew: boolean; reaches(column: string | null): boolean };
}
