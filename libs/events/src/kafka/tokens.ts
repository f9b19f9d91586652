import { readFile } from 'node:fs/promises';
import { codeOf } from '#model';

/** Gives OAuth access tokens. No error quotes a token or a secret. */
export interface TokenSource {
  current(): Promise<string>;
  /** A broker would not take the last one. */
  refused?(): void;
}

/** Read at each sign-in, as another program replaces it. */
export function tokenFile(path: string): TokenSource {
  return {
    async current() {
      const text = await readFile(path, 'utf8').catch((error: unknown) => {
        throw new Error(`Cannot read DRIFTLINE_KAFKA_SASL_TOKEN_FILE (${codeOf(error)}).`);
      });
      if (/^[!-~]+$/.test(text.trim())) return text.trim();
      throw new Error('DRIFTLINE_KAFKA_SASL_TOKEN_FILE must hold one token and nothing else.');
    },
  };
}

export interface Client {
  url: URL;
  id: string;
  secret: string;
  scope: string | undefined;
}

const TIMEOUT_SECONDS = 5;
/** Every connection tries again each second, which a provider must not feel. */
const RETRY_MS = 5000;
/** kafkajs signs in again 10 s before a session ends, so a token is of use only with more left than that. */
const LEAST_LEFT_MS = 12_000;
const RENEWED_BEFORE_MS = 30_000;
const RENEWED_AT_SHARE = 0.8;
/** For an answer without `expires_in`. */
const ASSUMED_LIFE_SECONDS = 60;

/** The client credentials grant (RFC 6749, section 4.4). All of a process's connections share its token. */
export class ClientCredentials implements TokenSource {
  private held: { token: string; usableUntilMs: number } | undefined;
  private latest: Promise<string> | undefined;
  private askAgainMs = 0;

  constructor(
    private readonly client: Client,
    private readonly nowMs: () => number = Date.now,
  ) {}

  async current(): Promise<string> {
    if (!this.latest || this.nowMs() >= this.askAgainMs) this.latest = this.renew();
    try {
      return await this.latest;
    } catch (error) {
      if (this.held && this.nowMs() < this.held.usableUntilMs) return this.held.token;
      throw error;
    }
  }

  refused(): void {
    this.held = undefined;
    this.askAgainMs = Math.min(this.askAgainMs, this.nowMs() + RETRY_MS);
  }

  private async renew(): Promise<string> {
    this.askAgainMs = Infinity;
    const askedMs = this.nowMs();
    try {
      const { token, lifeMs } = await grant(this.client);
      this.held = { token, usableUntilMs: askedMs + lifeMs - LEAST_LEFT_MS };
      this.askAgainMs = askedMs + Math.min(lifeMs * RENEWED_AT_SHARE, lifeMs - RENEWED_BEFORE_MS);
      return token;
    } catch (error) {
      this.askAgainMs = this.nowMs() + RETRY_MS;
      // oxlint-disable-next-line preserve-caught-error -- the cause holds the answer, which may echo the secret
      throw new Error(`DRIFTLINE_KAFKA_SASL_TOKEN_URL gave no token (${reasonOf(error)}).`);
    }
  }
}

async function grant({ url, id, secret, scope }: Client): Promise<{ token: string; lifeMs: number }> {
  const oauth = await import('openid-client');
  const config = new oauth.Configuration({ issuer: url.origin, token_endpoint: url.href }, id, secret);
  config.timeout = TIMEOUT_SECONDS;
  if (url.protocol === 'http:') oauth.allowInsecureRequests(config);
  const answer = await oauth.clientCredentialsGrant(config, scope === undefined ? {} : { scope });
  return { token: answer.access_token, lifeMs: (answer.expires_in ?? ASSUMED_LIFE_SECONDS) * 1000 };
}

function reasonOf(failure: unknown): string {
  const {
    error = '',
    cause,
    status = (cause as Response | undefined)?.status,
  } = failure as { error?: string; status?: number; cause?: unknown };
  if (status) return /^[a-z_]{1,40}$/.test(error) ? `HTTP ${status} ${error}` : `HTTP ${status}`;
  return [cause, failure].map(codeOf).find((code) => typeof code === 'string') ?? 'the request failed';
}
