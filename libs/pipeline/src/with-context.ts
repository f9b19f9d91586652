import { loadConfig, type Config } from '#config';
import type { EngineOptions } from '#engine';
import { connectHistory, type HistoryOptions } from '#history';
import type { Context } from './context.js';
import { maskHistory } from './masks/mask-history.js';
import { withDeclaredMasks } from './masks/declared-masks.js';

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
    return await work(await withDeclaredMasks({ history, config, memoryLimit, signal, onProgress }));
  } finally {
    await history.close();
  }
}
