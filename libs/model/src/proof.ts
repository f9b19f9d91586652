import { z } from 'zod';
import { Row } from './table-diff.js';

/** How a node's output differs from what it would be without one change: an edit, or what happened to an input. */
export const Effect = z
  .object({
    rowsWithout: z.int(),
    rowsWith: z.int(),
    added: z.int(),
    removed: z.int(),
    changed: z.int(),
    /** The columns that differ in the changed rows, most rows first. `how` is such as `multiplied by 1.151`. */
    columns: z.array(z.object({ name: z.string(), rows: z.int(), how: z.string().optional() })),
    addedColumns: z.array(z.string()),
    removedColumns: z.array(z.string()),
    /** Absent where no column has another type. */
    retypedColumns: z.array(z.string()).optional(),
  })
  .meta({ id: 'Effect' });
export type Effect = z.infer<typeof Effect>;

export const changesValues = ({ added, removed, changed }: Effect): boolean => added + removed + changed > 0;

/** One place in an edit. `line` counts from 1 in the new SQL, and `did` is such as `turned a left join into an inner one`. */
export const EditedLine = z.object({
  line: z.int(),
  did: z.string(),
  /** Set where `line` counts in the compiled SQL, as only a macro changed. */
  isCompiled: z.boolean().optional(),
  /** Set where it was replayed alone. */
  effect: Effect.optional(),
});
export type EditedLine = z.infer<typeof EditedLine>;

/** A join that stopped matching rows, or began to repeat them. */
export const JoinFault = z
  .object({
    kind: z.enum(['unmatched', 'fannedOut']),
    /** The joined node, and its columns in the join's condition. */
    input: z.string(),
    on: z.array(z.string()),
    /** The rows that newly have no match, or the rows that the join newly adds. */
    rows: z.int(),
    /** Whether rows with no match are dropped, as by an inner join, or kept with NULLs. */
    drops: z.boolean(),
    /** How many keys it concerns, and the few with most rows. */
    keyCount: z.int(),
    keys: z.array(Row),
    /** The node whose change did it: one of the join's two sides, or the joining node where an edit did. */
    by: z.string(),
  })
  .meta({ id: 'JoinFault' });
export type JoinFault = z.infer<typeof JoinFault>;

/** What a change of logic did, by the best evidence there was. `reason` says why there was no better. */
export const EditProof = z.discriminatedUnion('basis', [
  z.object({
    basis: z.literal('replay'),
    effect: Effect,
    /** Those that had an effect. */
    lines: z.array(EditedLine),
    /** The columns that depend on the clock or on chance, and were not compared. */
    leftOut: z.array(z.string()),
  }),
  z.object({
    basis: z.literal('columns'),
    reason: z.string(),
    /** What the edit can have changed, as the parser sees it. */
    touches: z.object({ columns: z.array(z.string()), rows: z.boolean() }),
    lines: z.array(EditedLine),
  }),
  z.object({ basis: z.literal('none'), reason: z.string() }),
]);
export type EditProof = z.infer<typeof EditProof>;

/** What replays showed of one node. A part that was not asked for, or could not be replayed, is absent. */
export const Proof = z
  .object({
    edit: EditProof.optional(),
    joins: z.array(JoinFault).optional(),
    /** What each input's change since the baseline did to the node. */
    inputs: z.array(z.object({ node: z.string(), effect: Effect })).optional(),
  })
  .meta({ id: 'Proof' });
export type Proof = z.infer<typeof Proof>;

/** What a verdict wants to have replayed of one node. */
export interface Question {
  /** What did its change of logic do? */
  edit: boolean;
  /** Which join lost or repeated rows? */
  joins: boolean;
  /** What did the change of each of these inputs do? */
  inputs: string[];
}
