import type { DiffReport } from './diff-report.js';
import type { RowsProfile } from './profile.js';
import type { Review } from './review.js';
import type { RunDiff } from './run-diff.js';
import { DEFAULT_ENVIRONMENT } from './run.js';

/** A view of the pages. Alerts and bookmarks hold these names, so they are part of the contract. */
export interface Place {
  /** Without one, what needs attention across all pipelines. */
  view?: 'runs' | 'run' | 'compare' | 'history' | 'incident' | 'silences' | 'audit';
  /** An incident's id, which is all that its view needs. */
  incident?: string;
  pipeline?: string;
  environment?: string;
  run?: string;
  from?: string;
  to?: string;
  node?: string;
  /** Every differing row of the node, in place of the samples. */
  rows?: 'all';
  metric?: string;
  column?: string;
  /** In a history: the value, or the four hours, that a measure of the batch counts. In a run: the node of `column`. */
  of?: string;
  segment?: string;
  /** In place of a metric: the one on which `run` has a finding of this rule. */
  rule?: string;
  /** These narrow the first page, as `environment` does. */
  search?: string;
  owner?: string;
  status?: string;
  /** How many pipelines the first page lists. */
  limit?: string;
  /** These narrow the audit, as `pipeline` does. */
  actor?: string;
  action?: string;
  /** In a history: how many of the latest runs are drawn. */
  runs?: string;
}

/** The fragment of a view's URL. It holds any name, and works under a proxy's path and in a file on disk. */
export function fragmentOf(place: Place): string {
  // On the first page the environment is a filter, and none means all.
  const given = Object.entries(place).filter(
    ([name, text]) => text !== undefined && !(place.view && name === 'environment' && text === DEFAULT_ENVIRONMENT),
  );
  return `#${new URLSearchParams(given).toString()}`;
}

export interface ProfilePair {
  before: RowsProfile;
  after: RowsProfile;
}

/** What a file of `--html` shows. `profiles` pairs a node's name with its distributions. */
export type SavedView =
  | { kind: 'run'; report: RunDiff; profiles: [node: string, ProfilePair][] }
  | { kind: 'diff'; report: DiffReport }
  | { kind: 'review'; report: Review };
