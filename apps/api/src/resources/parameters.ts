import { z } from 'zod';
import { DEFAULT_ENVIRONMENT, Name } from '#model';

const MAX_WAIT_SECONDS = 300;

export const InPipeline = z.object({ pipeline: Name });
export type InPipeline = z.infer<typeof InPipeline>;

export const ById = z.object({ id: Name });
export type ById = z.infer<typeof ById>;

export const environment = Name.default(DEFAULT_ENVIRONMENT).describe('Whose runs are meant, such as prod.');

export const runId = Name.describe('A run\'s id, "latest" or "previous".');
export const RunPath = InPipeline.extend({ id: runId });

export const wait = z.coerce
  .number()
  .nonnegative()
  .default(0)
  .transform((seconds) => Math.min(seconds, MAX_WAIT_SECONDS))
  .describe(`How many seconds to wait for the result. More than ${MAX_WAIT_SECONDS} counts as that.`);

export const paging = {
  limit: z.coerce.number().int().min(1).max(1000).default(20).describe('The most items on a page.'),
  cursor: z.string().optional().describe('The "next" of the page before.'),
};

/** The history compares times as text in UTC, where an offset must not carry the year past four digits. */
export const isSortable = (time?: string): boolean => !/^[+-]/.test(new Date(time ?? 0).toJSON() ?? '');
export const UNSORTABLE = 'must be in the years 0000 to 9999 in UTC';

const time = z.iso
  .datetime({ offset: true, error: 'must be a time with a zone, such as 2026-12-01T02:00:00Z' })
  .refine(isSortable, UNSORTABLE)
  .transform((text) => new Date(text).toISOString());

export const period = {
  since: time.optional().describe('From this time on.'),
  until: time.optional().describe('Before this time.'),
};

/** A parameter that may be given more than once. */
export const repeatable = z.preprocess((given) => [given].flat(), z.array(z.string().min(1))).optional();

export const pageOf = <T extends z.ZodType>(
  item: T,
): z.ZodObject<{ items: z.ZodArray<T>; next: z.ZodNullable<z.ZodString> }> =>
  z.object({ items: z.array(item), next: z.string().nullable() });
