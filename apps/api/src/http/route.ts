import { applyDecorators, SetMetadata } from '@nestjs/common';
import { ApiBearerAuth, ApiOperation, ApiResponse } from '@nestjs/swagger';
import type { z } from 'zod';
import type { Role } from '#model';

/**
 * A role is needed for the pipeline in the route's path. Where the path names none, it is needed for some pipeline, and
 * the route keeps to the caller's. A `known` caller needs no role.
 */
export type Permission = 'anyone' | 'known' | Role;

export const PERMISSION = 'driftline:permission';

const MEANINGS: Record<string, string> = { 200: 'The answer.', 201: 'Created.', 202: 'Not ready yet. Ask again.' };

/**
 * Who may call a route, what it does, and its JSON answers by status. The busiest routes answer through `@Res()`: when
 * Nest 12 sends a returned value, it keeps the request in a WeakMap until the next full collection.
 */
export function Route(permission: Permission, summary: string, answers: Record<number, z.ZodType>): MethodDecorator {
  return applyDecorators(
    SetMetadata(PERMISSION, permission),
    ApiOperation({
      summary,
      description: permission === 'anyone' || permission === 'known' ? undefined : `Needs the role "${permission}".`,
    }),
    ...(permission === 'anyone' ? [] : [ApiBearerAuth()]),
    ...Object.entries(answers).map(([status, standardSchema]) =>
      ApiResponse({ status: Number(status), description: MEANINGS[status], standardSchema }),
    ),
  );
}
