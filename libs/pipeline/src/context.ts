import type { Config } from '#config';
import type { EngineOptions } from '#engine';
import type { History } from '#history';

/** What the use cases work with. */
export interface Context extends EngineOptions {
  history: History;
  config: Config;
  /** The time that a check records for its run, findings and incidents. By default the present. */
  now?: Date;
  onProgress?: (progress: Progress) => void;
}

export interface Progress {
  step: 'snapshot' | 'compare' | 'prove' | 'shrink';
  node: string;
  done: number;
  total: number;
}
