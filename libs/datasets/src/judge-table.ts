import { createHash } from 'node:crypto';
import { comparedTables } from '#diff';
import { profileNode, withProfileProblems } from '#profile';
import { judgeNode, outcomeOf } from '#rules';
import type { Engine } from '#engine';
import { engineFor, notOn } from '#engines';
import {
  DriftlineError,
  Percent,
  subjectOf,
  suggestion,
  type DiffOptions,
  type Finding,
  type NodeState,
  type Profile,
  type RuleLevel,
  type TableDiff,
} from '#model';
import type { Table } from '#sources';
import type { TableOptions } from './table-options.js';

/**
 * Applies the drift rules as if the left table were a node's baseline and the right one its next run. Gives `diff` back
 * with what could not be measured, as its warnings or its error.
 */
export async function judgeTable(
  engine: Engine,
  diff: TableDiff,
  left: Table,
  right: Table,
  settings: TableOptions,
): Promise<{ table: TableDiff; findings: Finding[] }> {
  const { tables, options } = await comparedTables(engine, left, right, settings.options);
  requireRuledColumns(settings, [left, right]);
  const { mask = [], exclude = [] } = options;
  const key = diff.rows?.key ?? [];
  const node = {
    ...settings.node,
    key,
    mask,
    engine: options.engine,
    timeLimit: options.timeLimit,
    ...(!engineFor(options).isLocal && { exclude }),
  };
  const startedAt = new Date().toISOString();
  const stateOf = async (table: Table, earlier: Profile[] = []): Promise<NodeState & { profile: Profile }> => ({
    node: { name: diff.name, status: 'success' },
    startedAt,
    outcome: null,
    profile: await profileNode(engine, table, node, { earlier, placeOf: settings.placeOf }),
  });
  const before = { ...(await stateOf(tables.left)), uuid: 'left' };
  const after = await stateOf(tables.right, [before.profile]);
  const evidence = {
    before,
    after: { ...after, outcome: outcomeOf({ before, preceding: null, after, table: diff }) },
    diff: { logic: [], table: diff },
    key,
    exclude,
  };
  const verdicts = judgeNode(evidence, settings.levels);
  const table = withProfileProblems(diff, after.profile);
  const findings = verdicts.map((verdict) => {
    const { byChange: _, ...observation } = verdict;
    const id = createHash('sha256').update(subjectOf(observation)).digest('hex').slice(0, 20);
    const thresholdSource = observation.thresholdSource.startsWith(ROW_THRESHOLD)
      ? ROW_THRESHOLD
      : observation.thresholdSource;
    return { id, incidentId: null, ...observation, thresholdSource, source: diff.name };
  });
  return { table: table.error ? { ...table, status: 'error' } : table, findings };
}

const ROW_THRESHOLD = '--row-threshold';

/** What a threshold such as `5%` adds to the config's rules: `rowCount` fails past it, and is silent up to it. */
export function rowThresholdLevels(given: string | undefined): RuleLevel[] {
  if (given === undefined) return [];
  const value = Percent.safeParse(given).data;
  if (value === undefined)
    throw new DriftlineError('invalid_option', `The row threshold must be a percentage such as 5%, and is "${given}".`);
  const rowCount = { warn: 'off', fail: { value, unit: 'share' }, minChange: 0, direction: 'both' } as const;
  return [{ path: ROW_THRESHOLD, rules: { rowCount } }];
}

/** Rules on a column that neither side has would pass without having looked. */
function requireRuledColumns({ levels }: TableOptions, tables: readonly Table[]): void {
  const names = [...new Set(tables.flatMap(({ columns }) => columns.map(({ name }) => name)))];
  for (const { column, path } of levels) {
    if (column === undefined || names.includes(column)) continue;
    const message = `${path} is for the column "${column}", which neither side has.${suggestion(column, names)}`;
    throw new DriftlineError('unknown_column', message);
  }
}

/** A remote engine profiles a table as it is stored: whole, and under its own names. */
export function requireJudgeable({ engine, where, map = {} }: DiffOptions): void {
  const chosen = engineFor({ engine });
  if (chosen.isLocal || (where === undefined && Object.keys(map).length === 0)) return;
  throw notOn(chosen, `apply "rules" together with "${where === undefined ? 'map' : 'where'}"`, 'Leave one out');
}
