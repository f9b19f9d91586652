import type { z } from 'zod';
import { DriftlineError, type Page } from '#model';

export interface PageRequest {
  limit: number;
  cursor?: string;
}

/** `rows` holds one more than `limit` if there is a next page. */
export function pageOf<T>(rows: T[], limit: number, positionOf: (row: T) => unknown): Page<T> {
  const items = rows.slice(0, limit);
  const next = rows.length > limit ? cursorAt(positionOf(items.at(-1)!)) : null;
  return { items, next };
}

export function cursorAt(position: unknown): string {
  return Buffer.from(JSON.stringify(position)).toString('base64url');
}

export function readCursor<T>(cursor: string, position: z.ZodType<T>): T {
  try {
    return position.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString()));
  } catch (cause) {
    throw new DriftlineError('invalid_cursor', 'The cursor is not one that this list gave. Pass "next" unchanged.', {
      cause,
    });
  }
}
