import { masksOf, mayLift, nodeConfigOf, type Config } from '#config';
import { everCarried, type Carried, type Scope, type UnsavedNode } from '#history';
import { hasNameInAnyCase, maskedColumns, type Profile, type RowsProfile } from '#model';
import type { Context } from '../context.js';
import { withDeclaredMasks } from './declared-masks.js';

/** The names that the node's run masked, and those that are masked today. */
export function maskOf(config: Config, record: UnsavedNode): string[] {
  const { pipeline, name, settings, snapshot } = record;
  const carried = stillMasked(config, record).map(({ column }) => column);
  const today = [...masksOf(config, nodeConfigOf(config, pipeline, name)), ...carried];
  return [...new Set([...(settings.mask ?? []), ...(snapshot?.profile.masked ?? []), ...today])];
}

/** The node's columns that hold values which are masked today under other names, unless it says `unmask` of them. */
export function stillMasked(
  config: Config,
  { pipeline, name, carries, snapshot }: Pick<UnsavedNode, 'pipeline' | 'name' | 'carries' | 'snapshot'>,
): Carried {
  const { unmask = [] } = nodeConfigOf(config, pipeline, name);
  return [...(carries ?? []), ...(snapshot?.heirs ?? [])].filter(({ column, masks }) =>
    masks.some(
      (mask) =>
        hasNameInAnyCase(masksOf(config), mask) &&
        !(hasNameInAnyCase(unmask, column) && mayLift(config, pipeline, mask)),
    ),
  );
}

/** The names that are masked today in any run of a node. */
export async function maskOfEveryRun(context: Context, scope: Scope, name: string): Promise<string[]> {
  const { history, config } = await withDeclaredMasks(context);
  const { pipeline } = scope;
  const carries = masksOf(config).length > 0 ? await history.read((db) => everCarried(db, scope, name)) : [];
  const carried = stillMasked(config, { pipeline, name, carries, snapshot: null }).map(({ column }) => column);
  return [...masksOf(config, nodeConfigOf(config, pipeline, name)), ...carried];
}

/** The columns whose values the node's snapshot was taken without. */
export function maskedIn({ settings, snapshot }: UnsavedNode): string[] {
  return snapshot?.profile.masked ?? settings.mask ?? [];
}

/** The columns whose values the node's snapshot holds, and which are masked today. */
export function maskedSince(config: Config, record: UnsavedNode): string[] {
  const then = maskedIn(record);
  const today = maskedColumns(maskOf(config, record), record.snapshot?.profile.columns ?? []);
  return today.filter((name) => !then.includes(name));
}

/** A column that is masked today stays masked in runs that were checked before it was. */
export function withCurrentMask<Node extends UnsavedNode>(config: Config, record: Node): Node {
  const { snapshot } = record;
  const since = maskedSince(config, record);
  if (!snapshot || since.length === 0) return record;
  const profile = { ...withoutValues(snapshot.profile, since), masked: [...maskedIn(record), ...since] };
  return { ...record, snapshot: { ...snapshot, profile } };
}

/** Any measure or total may have read these columns, so none is kept. */
function withoutValues({ segments, ...whole }: Profile, mask: string[]): Profile {
  const hidden = { min: null, max: null, numeric: null, top: [] };
  const hide = ({ rows, repeatedKeys, columns }: RowsProfile): RowsProfile => ({
    rows,
    repeatedKeys,
    columns: columns.map((column) => (mask.includes(column.name) ? { ...column, ...hidden } : column)),
  });
  if (!segments || segments.by.some((column) => mask.includes(column))) return hide(whole);
  const items = segments.items.map(({ values, profile }) => ({ values, profile: hide(profile) }));
  return { ...hide(whole), segments: { ...segments, items } };
}
