import { columnMapping, deltaColumns, fileChanges, operations, readHead, readVersion } from './log/index.js';
import { requireSupported, type DeltaFile, type DeltaHead } from './log/index.js';
import type { Engine } from '#engine';
import { DriftlineError, problemOf } from '#model';
import { sourceOf, type DeltaPin } from './delta-pin.js';
import { openDeltaFiles } from './delta-table.js';
import type { Past, StateColumn, TableState } from '../../versions.js';

export async function deltaPast(engine: Engine, pin: DeltaPin): Promise<Past> {
  const source = await sourceOf(engine, { ...pin, files: undefined });
  const { files, ...head } = await readVersion(engine, source, pin.version, { withStatistics: true });
  const states = new WeakMap<DeltaHead, TableState>();
  function stateOf(at: DeltaHead): TableState {
    const state = states.get(at) ?? {
      uri: pin.uri,
      columns: columnsOf(pin.uri, at),
      async open(chosen: DeltaFile[]) {
        requireSupported(source, at, chosen);
        return openDeltaFiles(engine, pin, source, at, chosen);
      },
    };
    states.set(at, state);
    return state;
  }

  async function* transitions(): ReturnType<Past['transitions']> {
    let version = pin.version;
    try {
      for await (const { before, added, removed, dataChange } of fileChanges(engine, source, pin.version)) {
        const change = before && { kind: 'changed' as const, before: stateOf(before), added, removed, dataChange };
        yield { version, transition: change ?? { kind: 'created' } };
        version--;
      }
    } catch (error) {
      const ends = ['delta_log_cleaned', 'unsupported_delta_feature'];
      if (!(error instanceof DriftlineError && ends.includes(error.code))) throw error;
      const cleaned = { code: error.code, message: `The log before version ${version} was cleaned up.` };
      const reason = error.code === 'delta_log_cleaned' ? cleaned : problemOf(error);
      yield { version, transition: { kind: 'unknown', reason } };
    }
  }

  const latest = pin.version === source.log.latest ? head : await readHead(engine, source, source.log.latest);
  return {
    state: stateOf(head),
    files,
    latestColumns: stateOf(latest).columns,
    transitions,
    operationOf: async (version) => (await operations(source, version - 1, version))[0],
  };
}

function columnsOf(uri: string, { protocol, metadata }: DeltaHead): StateColumn[] {
  // Statistics and partition values go by physical name under either mode of mapping.
  const mapping = columnMapping(uri, protocol, metadata) === 'none' ? 'none' : 'name';
  return deltaColumns(uri, metadata, mapping).map(({ name, type, stored, partitionKey }) => ({
    name,
    type,
    id: stored.name,
    physicalType: stored.type,
    isPartition: partitionKey !== undefined,
  }));
}
