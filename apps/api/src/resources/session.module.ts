import { randomBytes } from 'node:crypto';
import { Controller, Delete, Get, Inject, Module, Query, Res } from '@nestjs/common';
import { ApiResponse } from '@nestjs/swagger';
import type { Response } from 'express';
import type { Logger } from 'pino';
import { z } from 'zod';
import { beginSession, endSession } from '#history';
import { Caller, codeOf, DriftlineError, messageOf, type OidcConfig, type SignInFault } from '#model';
import { Part, writing, type UseCase } from '../../../core/src/index.js';
import { Access } from '../access/access.js';
import { SESSION } from '../access/cookies.js';
import type { Challenge } from '../access/provider.js';
import { digestOf } from '../access/tokens.js';
import { Who } from '../http/caller.js';
import { Route } from '../http/route.js';

const SIGN_IN_MS = 15 * 60_000;
const SESSION_MS = 12 * 3_600_000;
/** A browser drops a cookie of over 4,096 bytes. */
const MAX_FRAGMENT_BYTES = 3500;

const Methods = z.object({ oidc: z.boolean() });
const SignedOut = z.object({ signedOut: z.literal(true) });
const StartQuery = z.object({
  fragment: z.string().default('').describe('The page to return to: what follows its #.'),
});
// Providers add parameters of their own.
const CallbackQuery = z.looseObject({ state: z.string().default('') });
const REDIRECT = { status: 303, description: 'To the provider, or to the pages.' };

/** Each sign-in has its own cookie, so that several tabs can be at it at once. */
const cookieOf = (state: string): string => `sign-in-${digestOf(state).slice(0, 12)}`;

@Controller('v1')
class SessionController {
  constructor(
    @Inject(beginSession) private readonly begin: UseCase<typeof beginSession>,
    @Inject(endSession) private readonly end: UseCase<typeof endSession>,
    @Part('logger') private readonly logger: Logger,
    private readonly access: Access,
  ) {}

  @Get('me')
  @Route('known', 'Get who is calling, and their roles', { 200: Caller })
  getCaller(@Who() caller: Caller): Caller {
    return caller;
  }

  @Get('session/methods')
  @Route('anyone', 'Whether people can sign in with a provider', { 200: Methods })
  getSignInMethods(): z.infer<typeof Methods> {
    return { oidc: this.access.keyring.oidc !== undefined };
  }

  @Get('session/start')
  @Route('anyone', 'Send a browser to the provider, to sign in', {})
  @ApiResponse(REDIRECT)
  async startSignIn(
    @Query({ schema: StartQuery }) query: z.infer<typeof StartQuery>,
    @Res() response: Response,
  ): Promise<void> {
    const oidc = this.provider();
    const fragment =
      encodeURIComponent(JSON.stringify(query.fragment)).length > MAX_FRAGMENT_BYTES ? '' : query.fragment;
    const { authorize } = await import('../access/provider.js');
    const started = await authorize(oidc, this.callbackUrl(response).href).catch(this.logFailure);
    if (!started) return this.toPages(response, fragment, 'unreachable');
    const { url, challenge } = started;
    const kept = JSON.stringify({ ...challenge, fragment });
    this.access.cookies.set(response, cookieOf(challenge.state), kept, SIGN_IN_MS);
    response.set('Cache-Control', 'no-store').redirect(303, url);
  }

  @Get('session/callback')
  @Route('anyone', "Take the provider's answer, and begin a session", {})
  @ApiResponse(REDIRECT)
  async finishSignIn(
    @Query({ schema: CallbackQuery }) { state }: z.infer<typeof CallbackQuery>,
    @Res() response: Response,
  ): Promise<void> {
    const oidc = this.provider();
    const { cookies } = this.access;
    const begun = signInOf(cookies.read(response.req, cookieOf(state)));
    if (!begun) return this.toPages(response, '', 'expired');
    cookies.clear(response, cookieOf(state));
    const answer = this.callbackUrl(response);
    answer.search = new URL(response.req.originalUrl, answer).search;
    const { personOf } = await import('../access/provider.js');
    const person = await personOf(oidc, answer, begun).catch(this.logFailure);
    if (!person) return this.toPages(response, begun.fragment, 'refused');

    await this.endHeld(response);
    const [secret, now] = [randomBytes(32).toString('base64url'), new Date()];
    const { issuer, sessionLifetime = SESSION_MS } = oidc;
    const until = new Date(now.getTime() + sessionLifetime).toISOString();
    const { subject, name, groups } = person;
    await this.begin({ name, groups, issuer, digest: digestOf(secret), until }, now);
    // Only the subject is sure to be one person's (OpenID Connect Core, 5.7).
    this.logger.info({ person: name, subject, groups }, 'Somebody signed in');
    cookies.set(response, SESSION, secret, sessionLifetime);
    this.toPages(response, begun.fragment);
  }

  @Delete('session')
  @Route('known', 'Sign out', { 200: SignedOut })
  async signOut(@Res({ passthrough: true }) response: Response): Promise<z.infer<typeof SignedOut>> {
    await this.endHeld(response);
    this.access.cookies.clear(response, SESSION);
    return { signedOut: true };
  }

  private provider(): OidcConfig {
    const { oidc } = this.access.keyring;
    if (oidc) return oidc;
    throw new DriftlineError('provider_not_found', 'This server has no provider. Add "access.oidc" to its config.');
  }

  private async endHeld({ req }: Response): Promise<void> {
    const secret = this.access.cookies.read(req, SESSION);
    if (secret !== undefined) await this.end(digestOf(secret));
  }

  private callbackUrl({ req }: Response): URL {
    return new URL(`${this.access.baseUrlOf(req)}/v1/session/callback`);
  }

  /** A request chooses only the fragment, so the way back leads to no other site. */
  private toPages(response: Response, fragment: string, fault?: SignInFault): void {
    const url = new URL(`${this.access.baseUrlOf(response.req)}/${fault ? `?signIn=${fault}` : ''}`);
    url.hash = fragment;
    response.set('Cache-Control', 'no-store').redirect(303, url.href);
  }

  /** The error itself can hold tokens, so only its words and OAuth's code are logged. */
  private readonly logFailure = (error: unknown): undefined => {
    const { error: refusal, cause } = error as { error?: string; cause?: unknown };
    this.logger.warn({ reason: messageOf(error), code: refusal ?? codeOf(cause) ?? codeOf(error) }, 'A sign-in failed');
  };
}

const SignIn = z.object({ state: z.string(), nonce: z.string(), verifier: z.string(), fragment: z.string() });

function signInOf(cookie = ''): (Challenge & { fragment: string }) | undefined {
  try {
    return SignIn.parse(JSON.parse(cookie));
  } catch {
    return undefined;
  }
}

@Module({ controllers: [SessionController], providers: [writing(beginSession), writing(endSession)] })
export class SessionModule {}
