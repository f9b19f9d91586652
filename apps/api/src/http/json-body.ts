import { promisify } from 'node:util';
import { Injectable, type CallHandler, type ExecutionContext, type NestInterceptor, Inject } from '@nestjs/common';
import express, { type Request, type Response } from 'express';
import type { Observable } from 'rxjs';
import { DriftlineError, messageOf } from '#model';
import { SETTINGS, type Settings } from '../settings.js';

const MAX_DEPTH = 100;

/** Reads a JSON body. As an interceptor it runs after the guard, so a stranger's body is never parsed. */
@Injectable()
export class JsonBody implements NestInterceptor {
  private readonly read: (request: Request, response: Response) => Promise<unknown>;

  constructor(@Inject(SETTINGS) private readonly settings: Settings) {
    this.read = promisify(express.json({ limit: settings.maxBodyBytes, strict: false }));
  }

  async intercept(context: ExecutionContext, next: CallHandler): Promise<Observable<unknown>> {
    const request = context.switchToHttp().getRequest<Request>();
    if (request.is('json') === false)
      throw new DriftlineError('unsupported_media_type', 'Send JSON, with "Content-Type: application/json".');
    await this.read(request, context.switchToHttp().getResponse()).catch((cause: { status?: number }) => {
      throw this.unreadable(cause);
    });
    requireStorable(request.body, 0);
    return next.handle();
  }

  private unreadable(cause: { status?: number }): DriftlineError {
    if (cause.status === 413) {
      const message = `The body is over ${this.settings.maxBodyBytes} bytes. Send less, or raise DRIFTLINE_MAX_BODY_BYTES.`;
      return new DriftlineError('body_too_large', message, { cause });
    }
    const code = cause.status === 415 ? 'unsupported_media_type' : 'invalid_json';
    return new DriftlineError(code, `The body cannot be read as JSON: ${messageOf(cause)}.`, { cause });
  }
}

/** JSON can say what databases, file names and URLs cannot hold, and nest deeper than a stack goes. */
function requireStorable(value: unknown, depth: number): void {
  if (typeof value === 'string' && (value.includes('\0') || /\p{Surrogate}/u.test(value)))
    throw new DriftlineError('invalid_request', 'The body has text with a NUL or half a surrogate pair. Remove it.');
  if (typeof value !== 'object' || value === null) return;
  if (depth >= MAX_DEPTH)
    throw new DriftlineError('invalid_request', `The body is nested more than ${MAX_DEPTH} deep. Flatten it.`);
  for (const inner of Object.values(value)) requireStorable(inner, depth + 1);
}
