import { acceptRun } from '#pipeline';
import { resolveRun } from '#history';
import { DEFAULT_ENVIRONMENT } from '#model';
import { acceptanceText } from '#report';
import { sendAlerts } from '../alerts.js';
import { withContext } from '../context.js';
import { serverFor, type ServerOptions } from '../server-client.js';
import type { Terminal } from '../terminal.js';

export default async function accept(terminal: Terminal, run: string, options: ServerOptions): Promise<number> {
  const acceptance =
    (await serverFor(terminal, options)?.accept(run)) ??
    (await withContext(terminal, {}, async (context) => {
      const found = await context.history.read((db) => resolveRun(db, run, options.environment ?? DEFAULT_ENVIRONMENT));
      const accepted = await acceptRun(context.history, found, context);
      await sendAlerts(terminal, context, found);
      return accepted;
    }));
  terminal.report(acceptance, (paint) => acceptanceText(acceptance, paint));
  return 0;
}
