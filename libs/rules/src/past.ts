import type { NodeState, Observation, PastState } from '#model';

/** What the history knows of a node besides its baseline. */
export interface Past {
  /** The node in the last run that built it, where that run is not its baseline. */
  preceding: NodeState | null;
  open: readonly OpenFinding[];
  /** The node in the runs before this one, oldest first. */
  states: readonly PastState[];
}

export interface OpenFinding extends Observation {
  /** How many runs have raised it. */
  runs: number;
}

export const NO_PAST: Past = { preceding: null, open: [], states: [] };
