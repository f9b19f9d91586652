import type { RequestHandler } from 'express';
import type { Runtime } from '#pipeline';
import { DriftlineError } from '#model';

/** Times every request by its route's pattern, and refuses a URL that no route should see. */
export function observeRequests({ metrics, logger }: Runtime): RequestHandler {
  return (request, response, next) => {
    const stop = metrics.requestSeconds.startTimer();
    response.once('finish', () => {
      const route: string | undefined = request.route?.path;
      const labels = { method: route ? request.method : 'other', route: route ?? 'none', status: response.statusCode };
      logger.debug({ ...labels, seconds: stop(labels) }, 'Answered a request');
    });
    response.setHeader('X-Content-Type-Options', 'nosniff');
    next(isSound(request.url) ? undefined : invalidUrl());
  };
}

export const invalidUrl = (): DriftlineError =>
  new DriftlineError('invalid_url', 'The URL is not percent-encoded UTF-8, or holds a NUL. Write % as %25.');

// Express would pass a query's bad bytes on as they are, and PostgreSQL has no NUL in text.
function isSound(url: string): boolean {
  try {
    return !decodeURIComponent(url).includes('\0');
  } catch {
    return false;
  }
}
