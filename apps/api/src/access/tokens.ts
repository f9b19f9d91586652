import { createHash } from 'node:crypto';
import { DriftlineError, type Grant, type Role } from '#model';

export interface Token {
  name: string;
  digest: string;
  grant: Grant;
}

/** Secrets are looked up by this, so the time that a look takes tells nothing of how near a guess was. */
export const digestOf = (secret: string): string => createHash('sha256').update(secret).digest('hex');

const ROLES_BY_PREFIX: Record<string, Role> = { metrics: 'metrics', read: 'rows', write: 'admin' };

/** A colon is no part of a token, so a misspelt `read:` is refused and never becomes a write token. */
export function parseTokens(list: string): Token[] {
  return list.split(',').map((entry, index) => {
    const [, prefix = 'write', secret] = /^(?:([a-z]+):)?([!-9;-~]+)$/.exec(entry.trim()) ?? [];
    const role = Object.hasOwn(ROLES_BY_PREFIX, prefix) ? ROLES_BY_PREFIX[prefix] : undefined;
    if (secret !== undefined && role !== undefined)
      return { name: `token ${index + 1}`, digest: digestOf(secret), grant: { role, pipelines: ['*'] } };
    throw new DriftlineError(
      'invalid_config',
      `Entry ${index + 1} of DRIFTLINE_TOKENS is not a token. Write metrics:TOKEN, read:TOKEN or write:TOKEN, with commas between; a token is ASCII with no space or colon.`,
    );
  });
}
