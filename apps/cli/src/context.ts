import { withContext as withOpened, type Context, type ContextOptions } from '#pipeline';
import { rankOf, worstOf, type RunDiff, type Severity } from '#model';
import type { Terminal } from './terminal.js';

const DOING = {
  snapshot: 'Snapshotting',
  compare: 'Comparing',
  prove: 'Replaying',
  shrink: 'Shrinking the history of',
};

/** Opens the command line's config and history for the length of `work`, and shows its progress. */
export function withContext<T>(
  terminal: Terminal,
  options: ContextOptions,
  work: (context: Context) => Promise<T>,
): Promise<T> {
  const { config = terminal.options.config, store = terminal.options.store } = options;
  const onProgress: Context['onProgress'] = ({ step, node, done, total }) =>
    terminal.progress(`${DOING[step]} ${node} (${done + 1} of ${total})`);
  return withOpened({ ...options, config, store, signal: terminal.signal, onProgress }, work);
}

export function exitCodeOf({ status, findings }: RunDiff, failOn: Severity): number {
  if (status === 'error') return 2;
  return rankOf(worstOf(findings)) >= rankOf(failOn) ? 1 : 0;
}
