import { readFileSync } from 'node:fs';
import type { Engine } from '#engine';
import { DriftlineError, messageOf } from '#model';
import { withoutCredentials } from '../../database/credentials.js';
import { fullUrlOf, requireReachable } from '../../database/server-url.js';

export interface TrinoAddress {
  /** As it is shown. */
  url: string;
  origin: string;
  catalog: string;
  headers: Record<string, string>;
  /** The authority to trust in place of the usual ones. */
  ca?: Buffer;
}

const FORM = 'trino://user@host:8080/catalog#schema.table';
const PARAMETERS = ['ssl', 'sslrootcert', 'accessToken'];
/** Trino decodes its headers, and the credentials of Basic authentication, as ISO 8859-1. */
const LATIN_1 = /^[ -~\u00a0-\u00ff]*$/;

export const isTrinoUrl = (reference: string): boolean => /^trino:\/\//i.test(reference);

export const requireAllowed = (url: string): void => requireReachable(url, 'Trino', FORM);

/** Equal for the URLs of one user on one server, whatever their catalogs. */
export const trinoServerOf = (url: string): string => url.replace(/^([^/]+\/\/[^/]*)\/[^?]*/, '$1');

/** Where a URL leads, with the credentials that the engine was given for it. They are only ever sent over TLS. */
export function addressOf(engine: Engine, given: string): TrinoAddress {
  requireAllowed(given);
  const url = withoutCredentials(given);
  const invalid = (fault: string): DriftlineError => new DriftlineError('invalid_reference', `${url} ${fault}`);
  const parts = partsOf(fullUrlOf(engine, given));
  if (!parts) throw invalid(`is not a Trino address with one catalog. Write ${FORM}.`);
  const { host, user, catalog, parameters } = parts;
  const unknown = [...parameters.keys()].find((key) => !PARAMETERS.includes(key));
  if (unknown !== undefined) throw invalid(`has the parameter "${unknown}". Use only ${PARAMETERS.join(', ')}.`);

  const [ssl, authority] = [parameters.get('ssl'), parameters.get('sslrootcert')];
  if (ssl !== null && ssl !== 'true') throw invalid('may only have ssl=true. For plain HTTP, leave it out.');
  const own = { password: parts.password, token: parameters.get('accessToken') };
  const hasOwn = Boolean(own.password || own.token);
  const isSecure = hasOwn || ssl !== null || authority !== null;
  const { password, token } =
    hasOwn || !isSecure
      ? own
      : { password: process.env['TRINO_PASSWORD'], token: process.env['TRINO_ACCESS_TOKEN']?.trim() };
  if (!user && !token) throw invalid(`names no user. Write ${FORM}.`);
  if (!LATIN_1.test(user + (token || password || '')))
    throw invalid('has a user, a password or a token that Trino cannot take. Use only printable Latin-1 characters.');
  if (!token && password && user.includes(':')) throw invalid('has a user with a colon, who cannot have a password.');
  const basic = password && `Basic ${Buffer.from(`${user}:${password}`, 'latin1').toString('base64')}`;
  const authorization = token ? `Bearer ${token}` : basic;
  const headers = { ...(user && { 'X-Trino-User': user }), ...(authorization && { Authorization: authorization }) };
  const origin = isSecure ? `https://${host}` : `http://${/:\d+$/.test(host) ? host : `${host}:8080`}`;
  try {
    return { url, origin, catalog, headers, ca: authority === null ? undefined : readFileSync(authority) };
  } catch (error) {
    throw invalid(`names a certificate that cannot be read (${messageOf(error)}).`);
  }
}

type Parts = Record<'host' | 'user' | 'password' | 'catalog', string> & { parameters: URLSearchParams };

// The parser's own error would hold the password.
function partsOf(url: string): Parts | undefined {
  try {
    const { host, username, password, pathname, searchParams: parameters } = new URL(url);
    const catalog = /^\/([^/]+)\/?$/.exec(pathname)?.[1];
    if (!host || !catalog) return undefined;
    const plain = decodeURIComponent;
    return { host, user: plain(username), password: plain(password), catalog: plain(catalog), parameters };
  } catch {
    return undefined;
  }
}
