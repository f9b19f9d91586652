import { Injectable, type CanActivate, type ExecutionContext, Inject } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request } from 'express';
import { RateLimiterMemory, type RateLimiterRes } from 'rate-limiter-flexible';
import { DriftlineError } from '#model';
import { SETTINGS, type Settings } from '../settings.js';
import { requireLocalHost, requireSameOrigin } from './local-only.js';
import { Refusal } from './problems.js';
import { PERMISSION, type Permission } from './route.js';
import { presentedToken } from './tokens.js';

const isWrite = (permission: Permission): boolean => permission === 'write' || permission === 'admin';

/** Decides who may call a route, and how often, before any body is read. */
@Injectable()
export class AccessGuard implements CanActivate {
  private readonly writes: RateLimiterMemory;

  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly reflector: Reflector,
  ) {
    this.writes = new RateLimiterMemory({ points: settings.maxWritesPerMinute, duration: 60 });
  }

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const permission = this.reflector.get<Permission | undefined>(PERMISSION, context.getHandler()) ?? 'write';
    const caller = this.admit(context.switchToHttp().getRequest(), permission);
    const { tokens } = this.settings;
    const role = tokens[caller]?.grants === 'read' ? 'rows' : 'admin';
    context.switchToHttp().getResponse().locals.caller = {
      ...(tokens.length > 0 ? { name: `token ${caller + 1}`, via: 'token' } : { name: 'loopback', via: 'loopback' }),
      grants: [{ role, pipelines: ['*'] }],
    };
    if (isWrite(permission)) await this.countWrite(caller);
    return true;
  }

  /** Gives a key for the caller's rate: each token has its own. */
  private admit(request: Request, permission: Permission): number {
    const { tokens } = this.settings;
    if (tokens.length === 0) {
      requireLocalHost(request);
      if (permission !== 'anyone') requireSameOrigin(request, isWrite(permission) ? 'write' : 'read');
      return 0;
    }
    if (permission === 'anyone') return 0;
    const token = presentedToken(tokens, request.headers.authorization);
    if (token === undefined) {
      const message = 'Send one of the server\'s tokens as "Authorization: Bearer TOKEN".';
      throw new Refusal('unauthorized', message, { 'WWW-Authenticate': 'Bearer realm="driftline"' });
    }
    if (isWrite(permission) && token.grants !== 'write')
      throw new DriftlineError('forbidden', 'This token only reads. Send a write token.');
    return tokens.indexOf(token);
  }

  private async countWrite(caller: number): Promise<void> {
    await this.writes.consume(caller).catch(({ msBeforeNext }: RateLimiterRes) => {
      const seconds = Math.max(1, Math.ceil(msBeforeNext / 1000));
      const message = `The limit is ${this.writes.points} writes a minute. Try again in ${seconds} s, or raise DRIFTLINE_MAX_WRITES_PER_MINUTE.`;
      throw new Refusal('rate_limited', message, { 'Retry-After': String(seconds) });
    });
  }
}
