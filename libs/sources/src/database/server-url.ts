import { variableIn } from '#config';
import type { Engine } from '#engine';
import { DriftlineError } from '#model';
import { currentRoots } from '#storage';
import { unfilledVariable } from '../missing-table.js';
import type { Databases, Source } from '../source.js';
import { isWellFormedUrl, withoutCredentials } from './credentials.js';

/** What sources have in common whose references are a database's URL, then `#` and a table. */
export function serverSource(
  owns: (reference: string) => boolean,
  tables: Databases['tables'],
): Pick<Source, 'server' | 'databases'> {
  return {
    server: { owns, useCredentials },
    databases: {
      isAt: (reference) => owns(reference) && splitUrl(reference).tableName === undefined,
      split(reference) {
        const { url, tableName } = splitUrl(reference);
        return Promise.resolve(owns(reference) ? { database: url, tableName } : undefined);
      },
      tables,
    },
  };
}

/** Pins hold no password. Each engine knows the full URLs that it was given, by their public form. */
const fullUrls = new WeakMap<Engine, Map<string, string>>();

export function useCredentials(engine: Engine, reference: string): void {
  const { url } = splitUrl(reference);
  if (url === withoutCredentials(url)) return;
  fullUrls.set(engine, (fullUrls.get(engine) ?? new Map<string, string>()).set(withoutCredentials(url), url));
}

export const fullUrlOf = (engine: Engine, url: string): string => fullUrls.get(engine)?.get(url) ?? url;

/** The database's URL, and what follows the `#`. */
export function splitUrl(reference: string): { url: string; tableName?: string } {
  const at = isWellFormedUrl(reference) ? reference.indexOf('#') : -1;
  return at < 0 ? { url: reference } : { url: reference.slice(0, at), tableName: reference.slice(at + 1) };
}

/** Refuses a URL that may not be connected to. `form` shows how one of this `product` is written. */
export function requireReachable(url: string, product: string, form: string): void {
  const database = withoutCredentials(url);
  if (currentRoots()) {
    const advice = "Name it as a node's table in the server's config.";
    throw new DriftlineError(
      'outside_roots',
      `${database} is a database, and so outside the server's roots. ${advice}`,
    );
  }
  const variable = variableIn(url);
  if (variable !== undefined)
    throw new DriftlineError(
      'invalid_reference',
      `The address ${database} is not complete. ${unfilledVariable(variable)}`,
    );
  if (!isWellFormedUrl(url)) {
    const advice = `Write ${form}, with the password percent-encoded.`;
    throw new DriftlineError('invalid_reference', `${database} is not a ${product} address. ${advice}`);
  }
}
