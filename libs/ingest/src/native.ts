import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { readDocument } from '#config';
import { Run } from '#model';
import type { DescribedRun } from './described-run.js';

/** As Python's `str`, `date +%z` and SQL write a time: a space for the T, or an offset with no colon or no minutes. */
const LOOSE_TIME = /^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(?:Z|UTC|([+-]\d\d)(?::?(\d\d))?)$/;
const NOT_A_TIME = 'must be a time with a zone, such as 2026-12-01T02:00:00Z';

const LooseTime = z
  .string()
  .regex(LOOSE_TIME, NOT_A_TIME)
  .transform((text) =>
    text.replace(
      LOOSE_TIME,
      (_, day, clock, seconds = ':00', hours, minutes = '00') =>
        `${day}T${clock}${seconds}${hours ? `${hours}:${minutes}` : 'Z'}`,
    ),
  );

/** A run as a file describes it. */
export const RunFile = Run.extend({
  $schema: z.string().optional().describe('For editors: the path of this schema.'),
  startedAt: LooseTime.pipe(z.iso.datetime({ offset: true, error: NOT_A_TIME }))
    .nullable()
    .transform((time) => time ?? undefined)
    .optional()
    .describe(Run.shape.startedAt.description!),
}).transform((file): Run => {
  const { $schema: _, ...run } = file;
  return run;
});

/** Driftline's own description of a run, in JSON or YAML. */
export async function readNativeRun(file: string): Promise<DescribedRun> {
  const { value } = await readDocument(file, RunFile, 'invalid_run');
  return { run: value, baseFolder: dirname(resolve(file)) };
}
