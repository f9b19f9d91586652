import { nodeConfigOf } from '#config';
import { profileNode } from '#profile';
import type { Engine } from '#engine';
import type { UnsavedNode } from '#history';
import { DriftlineError, maskedColumns, type Profile } from '#model';
import { withNullMarkers } from '#sources';
import { baselineRunOf } from './baseline.js';
import type { Context } from '../context.js';
import { openPinned, pinOfRows } from './kept-rows.js';
import { maskOf } from '../masks/mask-node.js';
import { baselinesOf } from '../watched/own-baselines.js';

/**
 * The profile of a node's baseline under markers of NULL that the config has named since. Without it, the markers
 * themselves would look like a rise in NULLs. Undefined where there are none, or the baseline's rows are gone.
 */
export async function restateBaseline(
  engine: Engine,
  { history, config }: Context,
  record: UnsavedNode,
  profile: Profile,
): Promise<Profile['restated']> {
  const { nulls, key } = record.settings;
  if (!nulls?.length) return undefined;
  const baseline = await history.read(async (db) => {
    const run = await baselineRunOf(db, config, { ...record, id: record.runId });
    return (await baselinesOf(db, config, run, [record])).nodes.get(record.name);
  });
  if (!baseline?.pin || !baseline.snapshot || baseline.snapshot.rows.kept !== 'copied') return undefined;
  const { rows } = baseline.snapshot;
  const then = withNullMarkers(baseline.pin, baseline.settings.nulls);
  if (withNullMarkers(then, nulls) === then) return undefined;
  const masks = [...maskOf(config, baseline), ...(profile.masked ?? [])];
  try {
    const { files } = await pinOfRows(engine, history, baseline, record.settings);
    const table = await openPinned(engine, record, { ...then, files }, rows);
    const node = {
      ...nodeConfigOf(config, record.pipeline, record.name),
      key,
      mask: maskedColumns(masks, table.columns),
    };
    return { uuid: baseline.uuid, profile: await profileNode(engine, table, node, { earlier: [profile] }) };
  } catch (error) {
    if (error instanceof DriftlineError) return undefined;
    throw error;
  }
}
