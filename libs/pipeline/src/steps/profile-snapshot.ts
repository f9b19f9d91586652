import { nodeConfigOf, pipelineConfigOf, type Config } from '#config';
import { tallyNode, tallyOfCopy, type NodeProfileOptions } from '#profile';
import type { Engine } from '#engine';
import { engineFor } from '#engines';
import { earlierNode, findRun, isStillPinned, nodesOf } from '#history';
import type { Carried, Db, History, NodeRecord, PinnedNode, Snapshot, SnapshottedNode, UnsavedNode } from '#history';
import { DriftlineError, maskedColumns, type Field, type NodeConfig, type PinnedFile, type Profile } from '#model';
import { isRemote } from '#storage';
import { sourceOf, withBlanksTyped, type DataFile, type Table } from '#sources';
import type { Context } from '../context.js';
import { openKept, openPinned } from './kept-rows.js';
import { maskedIn, maskOf } from '../masks/mask-node.js';

/** Less is copied in the time that it takes to open the table twice. */
const LONG_COPY_BYTES = 8_000_000;

/** The profile of a node's `kept` rows. Where they take long to copy, the original is profiled in the meantime. */
export async function profileSnapshot(
  engine: Engine,
  { history, config }: Context,
  record: PinnedNode,
  last: NodeRecord | null,
  kept: Promise<Table>,
  heirsOf: (columns: readonly Field[]) => Carried,
): Promise<Pick<Snapshot, 'profile' | 'tally'>> {
  const { pipeline, name, settings } = record;
  const configured = nodeConfigOf(config, pipeline, name);
  // A check that is started where it finds no config must not lift the config's masks.
  const remembered = config.file === null && last ? maskedIn(last) : [];
  const nodeFor = ({ columns }: Table): NodeConfig => {
    const heirs = heirsOf(columns).map(({ column }) => column);
    const mask = maskedColumns([...maskOf(config, record), ...remembered, ...heirs], columns);
    return { ...configured, key: settings.key, engine: settings.engine, timeLimit: settings.timeLimit, mask };
  };
  const tallyOf = async (table: Table, given: NodeProfileOptions): Promise<Pick<Snapshot, 'profile' | 'tally'>> => {
    const node = nodeFor(table);
    const { profile, tally } = await tallyNode(engine, table, node, given);
    return { profile: node.mask?.length ? { ...profile, masked: node.mask } : profile, tally };
  };
  const options: NodeProfileOptions = {
    earlier: configured.by ? await history.read((db) => earlierProfiles(db, config, record, last)) : [],
    placeOf: (path) => config.placeOf(['pipelines', pipeline, 'nodes', name, ...path]),
  };
  const before = last?.snapshot;
  const originals = longToCopy(record, before?.rows);
  if (originals) {
    const [early] = await Promise.allSettled([
      openPinned(engine, record, record.pin, { kept: 'none' }).then((original) =>
        tallyOf(withBlanksTyped(original, before?.profile.columns ?? []), options),
      ),
    ]);
    // Where the next run has written the original since, neither its profile nor its failure says anything of this run.
    if (await isStillPinned(originals)) {
      if (early.status === 'rejected') throw early.reason;
      const [{ profile, tally }, copy] = [early.value, await kept];
      return { profile, tally: tally && tallyOfCopy(tally, copy, nodeFor(copy)) };
    }
  }
  const previous =
    last?.snapshot && before?.tally
      ? { profile: before.profile, tally: before.tally, files: () => dataFilesOf(engine, history, last) }
      : undefined;
  return tallyOf(await kept, { ...options, previous });
}

/** The node's files, if they are local, large and all new. One as long as a stored file may have been profiled already. */
function longToCopy({ pin, settings }: UnsavedNode, before: Snapshot['rows'] | undefined): PinnedFile[] | undefined {
  if (!pin?.files || sourceOf(pin).rowsIn !== 'columnar' || isRemote(pin.uri)) return undefined;
  if (settings.snapshot === 'profile' || !engineFor(settings).isLocal) return undefined;
  const storedSizes = new Set(before?.kept === 'copied' ? before.files.map(({ bytes }) => bytes) : []);
  const sizes = pin.files.map(({ bytes }) => bytes);
  const isLarge = sizes.reduce((sum, bytes) => sum + bytes, 0) >= LONG_COPY_BYTES;
  return isLarge && !sizes.some((bytes) => storedSizes.has(bytes)) ? pin.files : undefined;
}

/** Undefined where the snapshot can no longer be opened, as after a vacuum. */
async function dataFilesOf(engine: Engine, history: History, record: SnapshottedNode): Promise<DataFile[] | undefined> {
  try {
    return (await openKept(engine, history, record)).files;
  } catch (error) {
    if (error instanceof DriftlineError) return undefined;
    throw error;
  }
}

/** The node in its likely baseline, and in the run before this one. */
async function earlierProfiles(
  db: Db,
  config: Config,
  record: UnsavedNode,
  last: NodeRecord | null,
): Promise<Profile[]> {
  const pinned = pipelineConfigOf(config, record.pipeline)?.baseline;
  const run = pinned === undefined ? null : await findRun(db, record, pinned);
  const baseline =
    (run && (await nodesOf(db, run)).find(({ name, snapshot }) => name === record.name && snapshot)) ??
    (await earlierNode(db, record, ['good'])) ??
    (await earlierNode(db, record, ['doubtful']));
  return [baseline, last].flatMap((earlier) => earlier?.snapshot?.profile ?? []);
}
