import type { Effect } from '#model';
import type { Sandbox } from './sandbox/sandbox.js';

/** A table as this run left it, or as the baseline had it. */
export type When = 'now' | 'baseline';

/** A node whose new SQL is known to give its real output. What cannot be had throws an error for `reasonOf`. */
export interface NodeReplay {
  sandbox: Sandbox;
  name: string;
  /** Whether its old SQL is another than its new one. */
  isEdited: boolean;
  /** Its SQL in DuckDB's dialect, reading the sandbox's tables. By default each input is as it is now. */
  select(version: 'old' | 'new', when?: (input: string) => When): Promise<string>;
  /** The name in the sandbox of an input's rows. */
  tableOf(input: string, when: When): Promise<string>;
  /** The input that a table's name in `select` stands for. */
  inputOf(table: string): string | undefined;
  /** Whether an input is known to have the rows that it had in the baseline. */
  isUnchanged(input: string): boolean;
  /** The columns of a node, this one or an input, whose values may not be shown. */
  maskedIn(node: string): string[];
  /** How the node's output differs from the result of a query, which is the side "without". */
  effectAgainst(select: string): Promise<Effect>;
}
