import type { Engine } from '#engine';
import { DriftlineError, problemOf } from '#model';
import type { Past, StateFile, TableState, Transition } from '../../versions.js';
import { ancestryOf, isCompaction, isFirst, operationOf } from './ancestry.js';
import { fileIdentities } from './file-identities.js';
import { orderOf, pinnedState, type IcebergPin } from './iceberg-pin.js';
import { openIcebergFiles } from './iceberg-table.js';
import { entriesOf, type ManifestEntry } from './metadata/manifests.js';
import { planScan, type ScanFile } from './metadata/scan-plan.js';
import { schemaOf } from './metadata/schema.js';
import type { Snapshot } from './metadata/table-metadata.js';
import { statisticsReader } from './statistics.js';

/** With the deletes that apply to it, so a commit that deletes some of its rows removes it and adds it again. */
type PastFile = StateFile & { scanned: ScanFile };

const TRAIL_ENDS = ['data_file_missing', 'unsupported_iceberg_feature'];
const EXPIRED = { code: 'snapshot_expired', message: 'The snapshots before it have expired.' };

export async function icebergPast(engine: Engine, pin: IcebergPin): Promise<Past> {
  const { table, snapshot } = await pinnedState(engine, pin);
  const line = ancestryOf(table.metadata, snapshot);
  const states = new Map<number, TableState>();
  function stateOf(schemaId: number = table.metadata.currentSchemaId): TableState {
    const state = states.get(schemaId) ?? {
      uri: pin.uri,
      columns: schemaOf(table, schemaId).map(({ name, type, stored }) => ({
        name,
        type,
        id: stored.name.toLowerCase(),
        physicalType: stored.type,
      })),
      open(chosen: PastFile[]) {
        const scanned = chosen.map((file) => file.scanned);
        return openIcebergFiles(engine, pin, table, schemaId, scanned);
      },
    };
    states.set(schemaId, state);
    return state;
  }

  const [identityOf, statisticsOf] = [fileIdentities(), statisticsReader(schemaOf(table, pin.schemaId))];
  // A snapshot shares most of its manifests with the next, so those of the last one are kept.
  let known = new Map<string, ManifestEntry[]>();
  async function filesOf(at: Snapshot | undefined): Promise<Map<string, PastFile>> {
    const used = new Map<string, ManifestEntry[]>();
    const { files } = await planScan(table, at, engine.signal, async (_, manifest) => {
      const key = `${manifest.sequence} ${manifest.recorded}`;
      const entries = known.get(key) ?? (await entriesOf(table, manifest, statisticsOf));
      used.set(key, entries);
      return entries;
    });
    known = used;
    return new Map(
      files.map((scanned) => {
        const { path, statistics } = scanned;
        return [identityOf(scanned), { path, statistics, partitionValues: {}, vector: undefined, scanned }];
      }),
    );
  }
  const pinned = await filesOf(snapshot);

  async function* transitions(): ReturnType<Past['transitions']> {
    if (!snapshot) return yield { version: null, transition: { kind: 'created' } };
    const before = stateOf(snapshot.schemaId);
    if (before !== stateOf(pin.schemaId))
      yield { version: null, transition: { kind: 'changed', before, added: [], removed: [], dataChange: false } };
    let later = pinned;
    for (const [at, one] of line.entries()) {
      const [version, parent] = [orderOf(one), line[at + 1]];
      if (!parent)
        return yield { version, transition: isFirst(one) ? { kind: 'created' } : { kind: 'unknown', reason: EXPIRED } };
      const earlier = await filesOf(parent).catch((error: unknown): Transition => {
        if (!(error instanceof DriftlineError && TRAIL_ENDS.includes(error.code))) throw error;
        return { kind: 'unknown', reason: problemOf(error) };
      });
      if ('kind' in earlier) return yield { version, transition: earlier };
      const change = { added: only(later, earlier), removed: only(earlier, later), dataChange: !isCompaction(one) };
      yield { version, transition: { kind: 'changed', before: stateOf(parent.schemaId), ...change } };
      later = earlier;
    }
  }

  return {
    state: stateOf(pin.schemaId),
    files: [...pinned.values()],
    latestColumns: stateOf().columns,
    transitions,
    async operationOf(version) {
      const found = line.find((one) => orderOf(one) === version);
      return found && operationOf(found);
    },
  };
}

function only(own: Map<string, PastFile>, other: Map<string, PastFile>): PastFile[] {
  return [...own].filter(([identity]) => !other.has(identity)).map(([, file]) => file);
}
