import type { BlamePoint, VersionName } from '#model';
import type { StateFile, TableState, Transition } from '#sources';

/** A table's state and the way that led to it: commits, or snapshots. */
export interface Timeline {
  state: TableState;
  files: StateFile[];
  version: VersionName | null;
  /** Newest first. The last is `created` or `unknown`. */
  steps(): AsyncIterable<Step>;
}

export interface Step {
  transition: Transition;
  /** Names the state that the transition led to. */
  point(): Promise<BlamePoint>;
}
