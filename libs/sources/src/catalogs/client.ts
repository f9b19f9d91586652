import { z } from 'zod';
import { variableIn, withVariables } from '#config';
import { DriftlineError, jsonOf, type CatalogConfig } from '#model';
import { send, type HttpAnswer, type Patience } from './http.js';
import { fullName } from './names.js';

export interface CatalogRequest {
  /** The table or schema that errors name, without the catalog. Empty for the catalog itself. */
  about: string[];
  /** What follows the catalog's URL. It starts with `/` and is percent-encoded. */
  path: string;
  method?: 'GET' | 'POST';
  query?: Record<string, string | undefined>;
  /** Sent as JSON. */
  body?: object;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  /** It only leads up to `about`, so a 404 does not say that this is missing. */
  isSetUp?: boolean;
}

/** How OAuth tokens are fetched, unless the config says otherwise. With `basic`, the secret goes in a header. */
export interface OAuthDefaults {
  tokenUrl(url: string): string;
  scope: string;
  basic?: boolean;
}

/** A request that the server refused, or never answered. */
export class CatalogError extends DriftlineError {
  constructor(
    code: string,
    message: string,
    readonly status: number | undefined,
  ) {
    super(code, message);
  }
}

const PATIENCE: Patience = { timeoutMs: 60_000, waitsMs: [200, 800, 3000, 8000] };
const MAX_PAGES = 10_000;
const RENEW_EARLY_MS = 60_000;
/** 419 is Iceberg's status for a token that has expired. */
const UNAUTHENTICATED = [401, 419];

const Token = z.object({ access_token: z.string().regex(/^[!-~]+$/), expires_in: z.coerce.number().nullish() });
const Complaint = z.union([
  z.object({ error: z.object({ message: z.string() }) }).transform(({ error }) => error.message),
  z.object({ message: z.string() }).transform(({ message }) => message),
  z.object({ error_description: z.string() }).transform((body) => body.error_description),
  z.object({ error: z.string() }).transform(({ error }) => error),
]);

/** One configured catalog's HTTP. No error holds a secret, even one that the server repeats. */
export class CatalogClient {
  /** Without a closing slash. */
  readonly url: string;
  readonly warehouse: string | undefined;
  /** Whether to ask for credentials to the tables' files. */
  readonly wantsCredentials: boolean;
  private readonly secrets = new Set<string>();
  private held?: { token: string; renewAtMs: number };
  private fetching?: Promise<string>;

  constructor(
    readonly name: string,
    private readonly config: CatalogConfig,
    private readonly oauth: OAuthDefaults,
    private readonly patience: Patience = PATIENCE,
  ) {
    this.url = this.address('url', config.url).replace(/\/+$/, '');
    this.warehouse = config.warehouse && this.filled('warehouse', config.warehouse);
    this.wantsCredentials = config.storageCredentials !== 'environment';
  }

  async json<T>(request: CatalogRequest, schema: z.ZodType<T>): Promise<T> {
    return this.parse(request.about, await this.text(request), schema);
  }

  /** The items of every page. `parameter` carries the page's token, and only a page with no `next` is the last. */
  async pages<T>(
    request: CatalogRequest,
    parameter: string,
    page: z.ZodType<{ items: T[]; next?: string | null }>,
  ): Promise<T[]> {
    const pages: T[][] = [];
    const seen = new Set<string>();
    for (let { query } = request; ;) {
      const { items, next } = await this.json({ ...request, query }, page);
      pages.push(items);
      if (!next) return pages.flat();
      if (seen.has(next) || seen.size >= MAX_PAGES) throw this.malformed(request.about, 'its pages have no end');
      seen.add(next);
      query = { ...query, [parameter]: next };
    }
  }

  async text(request: CatalogRequest): Promise<string> {
    const { about, path, method = 'GET', query = {}, body, headers, signal } = request;
    const url = new URL(this.url + path);
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, value);
    const ask = (token: string | undefined): Promise<HttpAnswer> => {
      const own = {
        ...headers,
        Accept: 'application/json',
        ...(body && { 'Content-Type': 'application/json' }),
        ...(token && { Authorization: `Bearer ${token}` }),
      };
      return send({ method, url, headers: own, body: body && JSON.stringify(body), signal }, this.patience);
    };
    const token = await this.token(about, signal);
    let answer = await ask(token);
    if (this.config.oauth && UNAUTHENTICATED.includes(answer.status ?? 0)) {
      if (this.held?.token === token) this.held = undefined;
      answer = await ask(await this.token(about, signal));
    }
    if (answer.status === 200) return answer.text;
    throw this.refusal(request, answer);
  }

  /** The error names where an answer is wrong, and quotes none of it, as it may hold credentials. */
  parse<T>(about: string[], text: string, schema: z.ZodType<T>): T {
    const value = jsonOf(text);
    if (value === undefined) throw this.malformed(about, 'it is not JSON');
    const { data, error } = schema.safeParse(value);
    if (error) throw this.malformed(about, `"${error.issues[0]?.path.join('.')}" is missing or wrong`);
    return data;
  }

  malformed(about: string[], reason: string): DriftlineError {
    const message = `Cannot read the answer of the catalog "${this.name}" about ${this.label(about)}: ${reason}.`;
    return new DriftlineError('catalog_failed', `${message} Check its "url" and "type".`);
  }

  /** As in `lake.sales.orders`. */
  label(about: string[]): string {
    return fullName([this.name, ...about]);
  }

  private async token(about: string[], signal?: AbortSignal): Promise<string | undefined> {
    const { token, oauth } = this.config;
    if (!oauth) return token && this.secret('token', token);
    if (this.held && Date.now() < this.held.renewAtMs) return this.held.token;
    // Requests share one fetch, so no request's signal stops it.
    this.fetching ??= this.fetchToken(oauth).finally(() => (this.fetching = undefined));
    return this.fetching.catch((error: unknown) => {
      signal?.throwIfAborted();
      if (!(error instanceof CatalogError)) throw error;
      throw new DriftlineError(error.code, `Cannot read ${this.label(about)}. ${error.message}`);
    });
  }

  private async fetchToken(given: NonNullable<CatalogConfig['oauth']>): Promise<string> {
    const id = this.filled('oauth.clientId', given.clientId);
    const secret = this.secret('oauth.clientSecret', given.clientSecret);
    const basic = Buffer.from(`${encodeURIComponent(id)}:${encodeURIComponent(secret)}`).toString('base64');
    this.secrets.add(basic).add(encodeURIComponent(secret));
    const url = new URL(this.address('oauth.tokenUrl', given.tokenUrl ?? this.oauth.tokenUrl(this.url)));
    const body = new URLSearchParams({
      grant_type: 'client_credentials',
      scope: this.filled('oauth.scope', given.scope ?? this.oauth.scope),
      ...(!this.oauth.basic && { client_id: id, client_secret: secret }),
    }).toString();
    const headers = {
      'Content-Type': 'application/x-www-form-urlencoded',
      ...(this.oauth.basic && { Authorization: `Basic ${basic}` }),
    };
    const answer = await send({ method: 'POST', url, headers, body }, this.patience);
    if (answer.status !== 200) {
      const code =
        answer.status === undefined || answer.retryAfterMs !== undefined ? 'catalog_failed' : 'access_denied';
      const message = `${url.origin} gives no token for the catalog "${this.name}" (${this.causeOf(answer)}).`;
      throw new CatalogError(code, `${message} Check its "oauth" settings.`, answer.status);
    }
    const { access_token: token, expires_in: seconds } = this.parse([], answer.text, Token);
    const lifeMs = (seconds ?? Infinity) * 1000;
    this.secrets.add(token);
    this.held = { token, renewAtMs: Date.now() + Math.max(lifeMs - RENEW_EARLY_MS, lifeMs / 2) };
    return token;
  }

  private refusal({ about, isSetUp }: CatalogRequest, answer: HttpAnswer): CatalogError {
    const { status } = answer;
    const [catalog, object, cause] = [`The catalog "${this.name}"`, this.label(about), this.causeOf(answer)];
    const error = (code: string, message: string): CatalogError => new CatalogError(code, message, status);
    if (UNAUTHENTICATED.includes(status ?? 0)) {
      if (!this.config.token && !this.config.oauth)
        return error('access_denied', `${catalog} wants a login for ${object} (${cause}). Set its "token" or "oauth".`);
      const advice = this.config.token ? 'It has expired or is wrong: set a new one.' : 'Check its "oauth" settings.';
      return error('access_denied', `${catalog} refuses the token for ${object} (${cause}). ${advice}`);
    }
    if (status === 403)
      return error('access_denied', `${catalog} denies access to ${object} (${cause}). Ask for the right to read it.`);
    if (status === 404 && about.length > 0 && !isSetUp)
      return error('table_not_found', `${catalog} has no ${object} (${cause}). Check the name.`);
    const advice = answer.retryAfterMs === undefined ? 'Check its "url" and "warehouse".' : 'Check that it is up.';
    return error('catalog_failed', `${catalog} at ${this.url} cannot be asked for ${object} (${cause}). ${advice}`);
  }

  private causeOf({ status, text }: HttpAnswer): string {
    if (status === undefined) return text;
    const said = Complaint.safeParse(jsonOf(text)).data ?? '';
    const safe = [...this.secrets].reduce((rest, secret) => rest.replaceAll(secret, '***'), said);
    return [`HTTP ${status}`, safe.replaceAll(/\p{C}+/gu, ' ').slice(0, 300)].filter(Boolean).join(': ');
  }

  private secret(setting: string, written: string): string {
    const secret = this.filled(setting, written);
    if (!/^[ -~]+$/.test(secret)) throw this.invalid(setting, 'is blank or holds a character that no secret can');
    this.secrets.add(secret);
    return secret;
  }

  private address(setting: string, written: string): string {
    const text = this.filled(setting, written);
    if (URL.canParse(text) && /^https?:\/\/[^@?#]+$/i.test(text)) return text;
    throw this.invalid(setting, 'must be an http:// or https:// address with no password and no query');
  }

  private filled(setting: string, written: string): string {
    const text = withVariables(written).trim();
    const variable = variableIn(text);
    if (variable === undefined) return text;
    throw this.invalid(setting, `needs the environment variable ${variable}, which is not set`);
  }

  private invalid(setting: string, complaint: string): DriftlineError {
    return new DriftlineError('invalid_config', `catalogs.${this.name}.${setting} ${complaint}.`);
  }
}
