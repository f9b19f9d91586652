import { blame, type BlameRequest } from '#blame';
import { loadConfig } from '#config';
import { hasHistory } from '#history';
import { blameText } from '#report';
import { withContext } from '../context.js';
import type { Terminal } from '../terminal.js';

interface BlameFlags extends BlameRequest {
  memoryLimit?: string;
}

export default async function blameCommand(terminal: Terminal, table: string, flags: BlameFlags): Promise<number> {
  const { memoryLimit, ...request } = flags;
  const config = await loadConfig(terminal.options.config);
  terminal.progress('Finding the rows');
  const onStep = (done: number): void => terminal.progress(`Following the rows back (change ${done + 1})`);
  const report = hasHistory({ store: terminal.options.store })
    ? await withContext(terminal, { config, memoryLimit }, (context) => blame({ ...context, onStep }, table, request))
    : await blame({ config, memoryLimit, signal: terminal.signal, onStep }, table, request);
  terminal.report(report, (paint) => blameText(report, paint));
  return 0;
}
