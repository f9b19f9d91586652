import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import type { Response } from 'express';
import type { Caller } from '#model';

/** Whom the guard admitted. A route for `anyone` has no caller. */
export const callerOf = (response: Response): Caller => response.locals['caller'];

/** Injects the `Caller`. */
export const Who: () => ParameterDecorator = createParamDecorator((_: unknown, context: ExecutionContext) =>
  callerOf(context.switchToHttp().getResponse()),
);
