import { DriftlineError, Name, parseInput, type Problem, type Run, type Watch } from '#model';

export interface DescribedRun {
  run: Run;
  /** Where the run's relative table paths start. */
  baseFolder: string;
  /** Later runs have overwritten its tables, so it has rows only where a node gives a Delta version. */
  superseded?: boolean;
  /** Set for a run that came over the network: the folders in which it may name tables. */
  roots?: string[];
  /** It is the pipeline as the config lists it, so it has the tables that the config's patterns match. */
  isConfigured?: boolean;
  /** How many nodes those may bring it to. */
  maxNodes?: number;
  /** By node, once the patterns have been listed. */
  listings?: ReadonlyMap<string, Listing>;
  /**
   * By node, the tables that the project's own connection reaches, with its password. They are no part of `run`, which is
   * stored and sent, and any table that the config gives wins over them.
   */
  references?: ReadonlyMap<string, string>;
  /** What whoever named the run should hear of how it was read. */
  notes?: string[];
}

export interface ReadOptions {
  /** For a project that has no name of its own for these. */
  pipeline?: string;
  environment?: string;
  /** A `history` copies the tables, and a `server` opens only the databases of its own config. */
  purpose?: 'history' | 'server';
  /** The folder of the dbt project, for artefacts that lie outside it. By default the working folder. */
  project?: string;
}

export interface Listing {
  /** The table that a pattern matched, from the config's folder. */
  table?: string;
  /** Why the node has none. */
  error?: Problem;
  watch: Watch;
}

/** Adds what the command line says of a run. It may fill in the description, and never contradict it. */
export function withOverrides(
  described: DescribedRun,
  given: { pipeline?: string; environment?: string },
): DescribedRun {
  const run = { ...described.run };
  for (const field of ['pipeline', 'environment'] as const) {
    const name = given[field];
    if (name === undefined) continue;
    if (run[field] !== undefined && run[field] !== name) {
      throw new DriftlineError(
        'invalid_option',
        `The run's ${field} is "${run[field]}", not "${name}". Leave one of the two out.`,
      );
    }
    run[field] = parseInput(
      Name,
      name,
      () => new DriftlineError('invalid_option', `"${name}" cannot be the name of the ${field}.`),
    );
  }
  return { ...described, run };
}
