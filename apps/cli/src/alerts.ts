import type { Context } from '#pipeline';
import type { Scope } from '#history';
import { printable } from '#report';
import type { Terminal } from './terminal.js';

/** Sends the alerts that are due. What cannot be sent is said on stderr, and never fails the command. */
export async function sendAlerts(terminal: Terminal, context: Context, scope: Scope): Promise<void> {
  if (context.config.alerts.length === 0) return;
  const { deliverNow } = await import('#alerts');
  terminal.progress('Sending alerts');
  const troubles = await deliverNow(context, scope);
  terminal.endProgress();
  if (terminal.options.loglevel === 'silent') return;
  for (const trouble of troubles) process.stderr.write(`error  ${printable(trouble)}\n`);
}
