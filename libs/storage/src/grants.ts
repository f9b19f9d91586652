import type { CredentialProvider, StoreCredentials } from './credentials.js';
import { isRemote, parentOf, resolveLocation } from './location.js';
import { admit, currentScope } from './roots.js';

/** By folder, the newest last. */
type Grants = Map<string, Grant[]>;

/** For work that no roots limit. */
const unlimited: Grants = new Map();
const byScope = new WeakMap<object, Grants>();

/**
 * A configured catalog says that a table's files lie in the folder `prefix`. They are then read with the credentials
 * of the longest such prefix; writes never use them. No store's client is loaded, and `provide` is not yet called.
 *
 * Inside `withinRoots`, the folder is readable until that call ends. Any other call of `withinRoots` gets neither the
 * folder nor its credentials, so call this whenever a table is opened by its name, also from a pin or a cached answer.
 * Work outside any roots has the credentials until the function that is returned withdraws them.
 */
export async function grantAccess(prefix: string, provide?: CredentialProvider): Promise<() => void> {
  const folder = resolveLocation('/', prefix);
  await admit(folder);
  if (!isRemote(folder)) return () => {};
  const grant = new Grant(provide);
  for (const grants of new Set([unlimited, currentGrants()]))
    grants.set(folder, [...(grants.get(folder) ?? []), grant]);
  return () => {
    const others = unlimited.get(folder)?.filter((one) => one !== grant) ?? [];
    if (others.length > 0) unlimited.set(folder, others);
    else unlimited.delete(folder);
  };
}

/** The grant of the longest prefix of a URL. */
export function grantFor(location: string): Grant | undefined {
  const grants = currentGrants();
  if (grants.size === 0) return undefined;
  for (let place = resolveLocation('/', location); ; place = parentOf(place)) {
    if (grants.has(place) || place === parentOf(place)) return grants.get(place)?.at(-1);
  }
}

function currentGrants(): Grants {
  const scope = currentScope();
  if (!scope) return unlimited;
  const grants: Grants = byScope.get(scope) ?? new Map();
  byScope.set(scope, grants);
  return grants;
}

const MARGIN_MS = 5 * 60_000;
const YOUNG_MS = 60_000;
/** Credentials that came already expired, as by a clock that is ahead, are not asked for again with every request. */
const LEAST_USE_MS = 1000;

/** Keeps one provider's credentials current. Requests that need new ones at the same time share one call. */
export class Grant {
  private asking?: Promise<StoreCredentials | undefined>;
  private held?: StoreCredentials;
  private askedAtMs = 0;
  private renewAtMs = 0;

  constructor(private readonly provide: CredentialProvider = async () => undefined) {}

  async credentials(): Promise<StoreCredentials | undefined> {
    if (Date.now() < this.renewAtMs) return this.held;
    return (this.asking ??= this.ask().finally(() => (this.asking = undefined)));
  }

  /**
   * The store has refused these. Returns whether others may come. Not every store says that credentials have expired,
   * but many deny a look at an absent object, so young ones are given up only when it does.
   */
  discard(refused: StoreCredentials, isExpired: boolean): boolean {
    if (this.held !== refused) return true;
    if (!isExpired && Date.now() < this.askedAtMs + YOUNG_MS) return false;
    [this.held, this.renewAtMs] = [undefined, 0];
    return true;
  }

  private async ask(): Promise<StoreCredentials | undefined> {
    try {
      this.held = await this.provide();
    } catch (error) {
      // A catalog that is away for a moment does not stop a read while the credentials last.
      if (Date.now() >= (this.held?.expiresMs ?? 0)) throw error;
    }
    this.askedAtMs = Date.now();
    const leftMs = (this.held?.expiresMs ?? Infinity) - Date.now();
    this.renewAtMs = Date.now() + Math.max(leftMs - MARGIN_MS, leftMs / 2, LEAST_USE_MS);
    return this.held;
  }
}
