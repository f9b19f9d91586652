import type { Logger } from 'pino';
import { jsonOf, messageOf } from '#model';
import type { Handler } from './event-log.js';

/** Gives a message to its handler. True if the message is done with, false if it must be delivered again. */
export async function deliver(body: string, handler: Handler, signal: AbortSignal, logger: Logger): Promise<boolean> {
  const message = jsonOf(body);
  if (message === undefined) {
    logger.error('Skipped a message that is not JSON. Check what else writes to this topic.');
    return true;
  }
  try {
    await handler(message, signal);
    return true;
  } catch (error) {
    if (!signal.aborted) logger.warn({ reason: messageOf(error) }, 'A message failed, and will be delivered again.');
    return false;
  }
}
