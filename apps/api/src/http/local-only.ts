import { isIPv4 } from 'node:net';
import type { Request } from 'express';
import { DriftlineError } from '#model';

export function isLoopback(host: string): boolean {
  return isIPv4(host) ? host.startsWith('127.') : ['localhost', '::1', '[::1]'].includes(host.toLowerCase());
}

/** A web page can reach loopback too, under a name of its own that it has pointed there (DNS rebinding). */
export function requireLocalHost({ hostname }: Request): void {
  if (hostname !== undefined && isLoopback(hostname)) return;
  const message = 'A server with no tokens answers only as localhost. Set DRIFTLINE_TOKENS to use another name.';
  throw new DriftlineError('host_not_allowed', message);
}

/** Browsers say where a request comes from; other clients send neither header. A read can start work too. */
export function requireSameOrigin({ headers }: Request, action: 'read' | 'write', own?: string): void {
  const { origin, host, 'sec-fetch-site': site = 'none' } = headers;
  if (['none', 'same-origin'].includes(String(site)) && (origin === undefined || origin === (own ?? `http://${host}`)))
    return;
  throw new DriftlineError(
    `cross_site_${action}`,
    `A page of another site may not ${action} through this server without a token.`,
  );
}
