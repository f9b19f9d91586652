import { Injectable, type CanActivate, type ExecutionContext, Inject } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request, Response } from 'express';
import { RateLimiterMemory, type RateLimiterRes } from 'rate-limiter-flexible';
import { lacksRole, may, maySome, requireRole, type Caller, type Role } from '#model';
import { Access } from '../access/access.js';
import { shownTo } from '../access/without-values.js';
import { SETTINGS, type Settings } from '../settings.js';
import { requireLocalHost, requireSameOrigin } from './local-only.js';
import { Refusal } from './problems.js';
import { PERMISSION, type Permission } from './route.js';

const LOOPBACK: Caller = { name: 'loopback', via: 'loopback', grants: [{ role: 'admin', pipelines: ['*'] }] };

/** Decides who may call a route, how often, and whether its answer has cells, before any body is read. */
@Injectable()
export class AccessGuard implements CanActivate {
  private readonly writes: RateLimiterMemory;

  constructor(
    @Inject(SETTINGS) settings: Settings,
    private readonly access: Access,
    private readonly reflector: Reflector,
  ) {
    this.writes = new RateLimiterMemory({ points: settings.maxWritesPerMinute, duration: 60 });
  }

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const permission = this.reflector.get<Permission | undefined>(PERMISSION, context.getHandler()) ?? 'admin';
    const request = context.switchToHttp().getRequest<Request<{ pipeline?: string }>>();
    const response = context.switchToHttp().getResponse<Response>();
    if (this.access.isOpen) requireLocalHost(request);
    if (permission === 'anyone') return true;
    const isWrite = request.method !== 'GET' && request.method !== 'HEAD';
    const caller = await this.admit(request, isWrite ? 'write' : 'read');
    const { pipeline } = request.params;
    if (permission !== 'known') {
      requirePermission(caller, permission, pipeline);
      if (isWrite) await this.countWrite(caller);
    }
    response.locals['caller'] = caller;
    // Unlike a token, a cookie does not keep a shared cache from storing the answer.
    if (caller.via === 'session') response.setHeader('Cache-Control', 'no-store');
    if (!may(caller, 'rows')) {
      const send = response.json.bind(response);
      response.json = (answer: unknown) => send(shownTo(caller, answer, pipeline));
    }
    return true;
  }

  /** A page of another site has no token, but the browser gives it loopback and, within a domain, the cookie. */
  private async admit(request: Request, action: 'read' | 'write'): Promise<Caller> {
    const caller = this.access.isOpen ? LOOPBACK : await this.access.identify(request);
    if (caller === undefined) {
      const message = 'Sign in, or send one of the server\'s tokens as "Authorization: Bearer TOKEN".';
      throw new Refusal('unauthorized', message, { 'WWW-Authenticate': 'Bearer realm="driftline"' });
    }
    if (caller.via === 'loopback') requireSameOrigin(request, action);
    if (caller.via === 'session') requireSameOrigin(request, action, URL.parse(this.access.baseUrlOf(request))?.origin);
    return caller;
  }

  private async countWrite({ via, name }: Caller): Promise<void> {
    await this.writes.consume(`${via} ${name}`).catch(({ msBeforeNext }: RateLimiterRes) => {
      const seconds = Math.max(1, Math.ceil(msBeforeNext / 1000));
      const message = `The limit is ${this.writes.points} writes a minute. Try again in ${seconds} s, or raise DRIFTLINE_MAX_WRITES_PER_MINUTE.`;
      throw new Refusal('rate_limited', message, { 'Retry-After': String(seconds) });
    });
  }
}

function requirePermission(caller: Caller, role: Role, pipeline: string | undefined): void {
  if (pipeline !== undefined || role === 'admin') requireRole(caller, role, pipeline);
  else if (!maySome(caller, role)) throw lacksRole(caller, role, 'some pipeline');
}
