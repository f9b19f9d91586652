import { loadConfig, type Config } from '#config';
import type { EngineOptions } from '#engine';
import { connectHistory, type History, type HistoryOptions } from '#history';
import { maskHistory } from './masks/mask-history.js';

/** What the use cases work with. */
export interface Context extends EngineOptions {
  history: History;
  config: Config;
  /** The time that a check records for its run, findings and incidents. By default the present. */
  now?: Date;
  onProgress?: (progress: Progress) => void;
}

export interface Progress {
  step: 'snapshot' | 'compare' | 'prove';
  node: string;
  done: number;
  total: number;
}

export interface ContextOptions extends HistoryOptions, EngineOptions, Pick<Context, 'onProgress'> {
  /** A config, or its file. By default `driftline.yaml`, if there is one. */
  config?: Config | string;
}

/** Opens the config and the history for the length of `work`. */
export async function withContext<T>(options: ContextOptions, work: (context: Context) => Promise<T>): Promise<T> {
  const { memoryLimit, signal, onProgress } = options;
  const config = typeof options.config === 'object' ? options.config : await loadConfig(options.config);
  const history = await connectHistory(options);
  try {
    await maskHistory(history, config, signal);
    return await work({ history, config, memoryLimit, signal, onProgress });
  } finally {
    await history.close();
  }
}
