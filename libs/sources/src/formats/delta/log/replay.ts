import type { Engine } from '#engine';
import { readJsonActions, type Action, type Metadata, type Protocol } from './actions.js';
import { readCheckpoint, type CheckpointContent } from './checkpoints/checkpoint.js';
import { requireChecksum } from './checkpoints/checksum.js';
import { corruptObject, unsupportedFeature } from './errors.js';
import { addedFiles, applyCommit, type DeltaFile, type FileSet } from './file-set.js';
import { inOrder } from './in-order.js';
import { decodePath, requireLocal } from './log-path.js';
import { LOG_FOLDER, logSegment } from './log-segment.js';
import { requireReadable } from './protocol.js';
import { labelOf, type DeltaSource } from './source.js';

export interface DeltaHead {
  protocol: Protocol;
  metadata: Metadata;
}

export interface DeltaVersion extends DeltaHead {
  files: DeltaFile[];
  /** The checkpoint parts, sidecars and commits that it was read from. */
  logPaths: string[];
}

/** A version's protocol and metadata, without the cost of its files. It may be one that cannot be read. */
export function readHead(engine: Engine, source: DeltaSource, version: number): Promise<DeltaHead> {
  return replay(engine, source, version, ['protocol', 'metaData']);
}

/** A version's files, if this reader supports all that the version uses. */
export async function readVersion(
  engine: Engine,
  source: DeltaSource,
  version: number,
  { withStatistics = false } = {},
): Promise<DeltaVersion> {
  const wanted: CheckpointContent[] = ['protocol', 'metaData', 'add', 'sidecar'];
  const state = await replay(engine, source, version, withStatistics ? [...wanted, 'statistics'] : wanted);
  requireSupported(source, state, state.files);
  const sizes = state.files.map(({ size, vector }) => ({ bytes: size ?? null, deleted: vector?.cardinality ?? 0 }));
  await requireChecksum(source, version, state.metadata.id, sizes);
  return state;
}

/** Refuses a version, or some of its files, that this reader would misread or cannot reach. */
export function requireSupported(
  source: DeltaSource,
  { protocol, metadata }: DeltaHead,
  files: { path: string }[],
): void {
  const { uri } = source;
  requireReadable(source, protocol);
  const provider = metadata.format?.provider ?? 'parquet';
  if (provider.toLowerCase() !== 'parquet') throw unsupportedFeature(uri, `the file format "${provider}"`);
  for (const { path } of files) requireLocal(uri, path);
}

async function replay(
  engine: Engine,
  source: DeltaSource,
  version: number,
  wanted: CheckpointContent[],
): Promise<DeltaVersion> {
  const segment = logSegment(source.uri, source.log, version);
  const [withFiles, withStatistics] = [wanted.includes('add'), wanted.includes('statistics')];
  const files: FileSet = new Map();
  const heads: Action[] = [];
  const logPaths: string[] = [];

  function note(logPath: string, actions: Action[]): void {
    engine.signal?.throwIfAborted();
    logPaths.push(logPath);
    for (const action of actions) if (action.protocol ?? action.metaData) heads.push(action);
  }

  // A checkpoint's removes are only tombstones.
  async function load(path: string, content: CheckpointContent[]): Promise<Action[]> {
    const actions = await readCheckpoint(engine, source, path, content);
    note(path, actions);
    if (withFiles)
      for (const file of addedFiles(actions, labelOf(source, path), withStatistics)) files.set(file.path, file);
    return actions;
  }

  for (const { path } of segment.checkpoint) {
    const actions = await load(path, wanted);
    for (const sidecar of withFiles ? sidecarsOf(source, path, actions) : []) {
      await load(sidecar, withStatistics ? ['add', 'statistics'] : ['add']);
    }
  }
  for await (const [{ path }, actions] of inOrder(segment.commits, (commit) => readJsonActions(source, commit.path))) {
    note(path, actions);
    if (withFiles) applyCommit(files, actions, labelOf(source, path), withStatistics);
  }
  return { ...headOf(source, heads, logPaths[0]), files: [...files.values()], logPaths };
}

/** The last protocol and metadata among the actions that were read from `firstPath` on. */
export function headOf(source: DeltaSource, actions: Action[], firstPath = LOG_FOLDER): DeltaHead {
  const protocol = actions.findLast((action) => action.protocol)?.protocol;
  const metadata = actions.findLast((action) => action.metaData)?.metaData;
  if (protocol && metadata) return { protocol, metadata };
  throw corruptObject(labelOf(source, firstPath), `it has no ${protocol ? 'metaData' : 'protocol'} action`);
}

/** However it is named, a sidecar lies in the table's own `_sidecars` folder. */
export function sidecarsOf(source: DeltaSource, checkpoint: string, actions: Action[]): string[] {
  const paths = actions.flatMap(({ sidecar }) =>
    sidecar ? decodePath(sidecar.path, labelOf(source, checkpoint)) : [],
  );
  return [...new Set(paths.map((path) => `${LOG_FOLDER}/_sidecars/${path.split('/').at(-1)}`))];
}
