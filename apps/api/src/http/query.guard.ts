import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { ROUTE_ARGS_METADATA } from '@nestjs/common/constants.js';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum.js';
import type { Request } from 'express';
import type { z } from 'zod';
import { DriftlineError, listed, suggestion } from '#model';

/** Refuses a query parameter that the route does not take: a misspelt filter would otherwise filter nothing. */
@Injectable()
export class QueryGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const given = Object.keys(context.switchToHttp().getRequest<Request>().query);
    const schemas = given.length > 0 ? querySchemasOf(context) : [];
    if (schemas.some(({ def }) => def.catchall?._zod.def.type === 'unknown')) return true;
    const known = schemas.flatMap(({ shape }) => Object.keys(shape));
    const stranger = given.find((name) => !known.includes(name));
    if (stranger === undefined) return true;
    const advice = `This route takes ${listed(known, known.length) || 'none'}.${suggestion(stranger, known)}`;
    throw new DriftlineError('invalid_request', `In the query, "${stranger}" is not a parameter. ${advice}`);
  }
}

/** The schema in the route's `@Query()`. A loose one takes any parameter. */
function querySchemasOf(context: ExecutionContext): z.ZodObject[] {
  const inputs: Record<string, { schema?: z.ZodObject }> =
    Reflect.getMetadata(ROUTE_ARGS_METADATA, context.getClass(), context.getHandler().name) ?? {};
  return Object.entries(inputs).flatMap(([kind, { schema }]) =>
    kind.startsWith(`${RouteParamtypes.QUERY}:`) && schema ? [schema] : [],
  );
}
