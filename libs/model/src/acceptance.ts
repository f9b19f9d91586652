import { z } from 'zod';
import { CommentInput } from './audit.js';
import { Finding } from './finding.js';
import { Incident } from './listings.js';
import { RunSummary } from './run-diff.js';
import { Name } from './run.js';

export const AcceptInput = CommentInput.extend({
  findings: z
    .array(Name)
    .optional()
    .describe("The ids of a preview's `closes`. If it would close others, it is refused."),
  run: Name.optional().describe("The id of that preview's `run`. If a finding has grown since, it is refused."),
}).meta({ id: 'AcceptInput' });
export type AcceptInput = z.infer<typeof AcceptInput>;

/** What an acceptance would do if it were given now. */
export const AcceptancePreview = z
  .object({
    /** The run whose tables are taken as intended. */
    run: RunSummary,
    closes: z.array(Finding),
    /** Those that end with them. */
    incidents: z.array(Incident),
    /** The pipeline's other open findings. */
    leavesOpen: z.array(Finding),
  })
  .meta({ id: 'AcceptancePreview' });
export type AcceptancePreview = z.infer<typeof AcceptancePreview>;
