import { parse } from 'cookie';
import type { CookieOptions, Request, Response } from 'express';

export const SESSION = 'session';

/** Cookies that no script reads, and that go only to the server's public address. */
export class Cookies {
  private readonly prefix: string;
  private readonly options: CookieOptions;

  constructor(publicUrl = 'http://localhost') {
    const { protocol, pathname: path } = new URL(publicUrl);
    const secure = protocol === 'https:';
    // With these, a browser takes the cookie from no other subdomain, or at least from no plain HTTP.
    const guarded = path === '/' ? '__Host-' : '__Secure-';
    this.prefix = `${secure ? guarded : ''}driftline-`;
    // `strict` would keep the cookie from the provider's redirect.
    this.options = { httpOnly: true, sameSite: 'lax', secure, path };
  }

  read({ headers }: Request, name: string): string | undefined {
    return parse(headers.cookie ?? '')[this.prefix + name];
  }

  set(response: Response, name: string, value: string, lifetimeMs: number): void {
    response.cookie(this.prefix + name, value, { ...this.options, maxAge: lifetimeMs });
  }

  clear(response: Response, name: string): void {
    response.clearCookie(this.prefix + name, this.options);
  }
}
