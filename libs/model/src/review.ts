import { z } from 'zod';
import { EditedLine, Effect } from './proof.js';
import { LogicChange } from './run-diff.js';
import { TableDiff } from './table-diff.js';

/** What a change does to data. `unknown` is never a guess at either of the others. */
export const ReviewVerdict = z.enum(['changed', 'unchanged', 'unknown']);
export type ReviewVerdict = z.infer<typeof ReviewVerdict>;

export const ReviewedEdit = z
  .object({
    node: z.string(),
    kind: z
      .enum(['edited', 'added', 'removed', 'renamed', 'rows'])
      .describe('`rows` is a node that shows no logic, such as a seed, and has other rows.'),
    renamedFrom: z.string().optional(),
    file: z.string().optional().describe('Where the project defines the node.'),
    logic: z.array(LogicChange),
    macros: z.array(z.string()).describe('The edited macros that the node calls.'),
    lines: z.array(EditedLine).describe('After a replay, only those that have an effect.'),
    verdict: ReviewVerdict,
    effect: Effect.optional().describe("What this edit does to its own node's rows."),
  })
  .meta({ id: 'ReviewedEdit' });
export type ReviewedEdit = z.infer<typeof ReviewedEdit>;

export const ReviewedNode = z
  .object({
    name: z.string(),
    verdict: ReviewVerdict,
    basis: z
      .enum(['replay', 'lineage', 'diff'])
      .describe('Old and new SQL ran on the same inputs; no changed column leads here; or the two tables differ so.'),
    reason: z.string().optional().describe('Why the verdict is unknown, or why there was no replay.'),
    isBuilt: z.boolean().describe('Whether the branch has a table of it that shows the whole change.'),
    hasTable: z.boolean().describe('False for a step that only its readers show, such as an ephemeral model.'),
    effect: Effect.optional().describe('What all the edits together do to it.'),
    causes: z.array(z.object({ edit: z.string(), effect: Effect })).describe("Each edit's part, by the edit's node."),
    inputsDiffer: z.boolean().describe('Whether the two tables also differ in ways that no edit caused.'),
    apart: Effect.optional().describe('Those differences, where they could be counted.'),
    clock: z.array(z.string()).describe('The columns that read the clock or chance, which the diff leaves out.'),
    exposures: z.array(z.string()),
    table: TableDiff.nullable().describe("Production's table against the branch's, whatever made them differ."),
  })
  .meta({ id: 'ReviewedNode' });
export type ReviewedNode = z.infer<typeof ReviewedNode>;

/** What `driftline review` found. */
export const Review = z
  .object({
    reportVersion: z.literal(1),
    status: ReviewVerdict,
    pipeline: z.string(),
    edits: z.array(ReviewedEdit),
    nodes: z.array(ReviewedNode).describe('The edited nodes and those below them, inputs first.'),
    inputs: z
      .array(z.object({ name: z.string(), difference: Effect }))
      .describe('The unedited tables that those read, where the two sides have different ones.'),
    notes: z.array(z.string()).describe("Why a side's tables could not be found."),
  })
  .meta({ title: 'Driftline review' });
export type Review = z.infer<typeof Review>;
