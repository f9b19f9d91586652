import { Injectable, UseInterceptors, type CallHandler, type ExecutionContext } from '@nestjs/common';
import type { Request } from 'express';
import type { Observable } from 'rxjs';
import { z } from 'zod';
import { Comment, type Act, type Caller, type CommentInput } from '#model';
import { localUser } from '#pipeline';
import { JsonBody } from '../http/json-body.js';

/** What the audit records of a request. */
export function actOf({ name, via }: Caller, { comment }: CommentInput): Act {
  return { actor: via === 'loopback' ? localUser() : name, now: new Date(), comment };
}

export const CommentQuery = z.object({ comment: Comment.optional() });

@Injectable()
class JsonBodyIfAny extends JsonBody {
  override async intercept(context: ExecutionContext, next: CallHandler): Promise<Observable<unknown>> {
    const { headers } = context.switchToHttp().getRequest<Request>();
    return headers['content-length'] === '0' ? next.handle() : super.intercept(context, next);
  }
}

/** Reads a JSON body. An empty one needs no `Content-Type`. */
export const OptionalBody = (): MethodDecorator => UseInterceptors(JsonBodyIfAny);
