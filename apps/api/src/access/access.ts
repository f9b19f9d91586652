import type { Request } from 'express';
import type { Config } from '#config';
import { findSession } from '#history';
import { DriftlineError, type Caller } from '#model';
import type { Runtime } from '#pipeline';
import { isLoopback } from '../http/local-only.js';
import type { Settings } from '../settings.js';
import { Cookies, SESSION } from './cookies.js';
import { keyringOf, type Keyring } from './keyring.js';
import { digestOf } from './tokens.js';

/** Tells who sent a request, by the config of the moment. */
export class Access {
  readonly cookies: Cookies;
  private readonly keyrings = new WeakMap<Config, Keyring>();

  /** Throws where the server would be open to other machines, or the API lacks a secret. */
  constructor(
    private readonly runtime: Runtime,
    private readonly settings: Settings,
    private readonly env: NodeJS.ProcessEnv,
  ) {
    this.cookies = new Cookies(runtime.deployment.publicUrl);
    if (this.isOpen && !isLoopback(settings.host)) {
      const message = `Other machines could reach ${settings.host}, and no tokens are set. Set DRIFTLINE_TOKENS, add "access" to the config, or listen on 127.0.0.1.`;
      throw new DriftlineError('tokens_required', message);
    }
    this.requireWhole(runtime.config);
    runtime.liveConfig.check((next) => {
      this.requireWhole(next);
      // Even on loopback, as a proxy may stand before it.
      if (this.isOpen || settings.tokens.length > 0 || next.access !== undefined) return;
      const message = 'Without "access" the server would ask nobody who they are. If that is meant, restart it.';
      throw new DriftlineError('invalid_config', message);
    });
  }

  /** Whether it asks nobody who they are. */
  get isOpen(): boolean {
    return this.settings.tokens.length === 0 && this.runtime.config.access === undefined;
  }

  get keyring(): Keyring {
    const { config } = this.runtime;
    const known = this.keyrings.get(config);
    if (known) return known;
    const keyring = keyringOf(config, this.settings.tokens, this.env);
    this.keyrings.set(config, keyring);
    return keyring;
  }

  /** A token, right or wrong, wins over a session. Neither needs the provider. */
  async identify(request: Request): Promise<Caller | undefined> {
    const { tokens, groups, oidc } = this.keyring;
    const bearer = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (bearer !== undefined) return tokens.get(digestOf(bearer));
    const secret = this.cookies.read(request, SESSION);
    if (secret === undefined || oidc === undefined) return undefined;
    const session = await this.runtime.history.read((db) => findSession(db, digestOf(secret), new Date()));
    if (session?.issuer !== oidc.issuer) return undefined;
    const grants = groups.flatMap(({ name, grant }) => (session.groups.includes(name) ? grant : []));
    return { name: session.name, via: 'session', grants, until: session.until };
  }

  /** Where people reach the pages, with no closing slash. */
  baseUrlOf({ headers }: Request): string {
    return this.runtime.deployment.publicUrl ?? `http://${headers.host}`;
  }

  /** A process that serves only its own metrics needs no secret but that of its scraper's token. */
  private requireWhole(config: Config): void {
    const { api, host, tokens } = this.settings;
    if (!api) return;
    const { faults, oidc } = keyringOf(config, tokens, this.env);
    if (oidc && !isLoopback(host) && this.runtime.deployment.publicUrl === undefined)
      faults.push('Set DRIFTLINE_PUBLIC_URL, so that the provider can send people back after they sign in.');
    if (faults.length > 0) throw new DriftlineError('invalid_config', faults.join('\n'));
  }
}
