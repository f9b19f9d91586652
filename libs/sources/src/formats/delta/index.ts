import type { Source } from '../../source.js';
import { deltaPast } from './delta-past.js';
import { deltaFiles, deltaOperations, pinDelta, type DeltaPin } from './delta-pin.js';
import { summarizeDelta } from './delta-summary.js';
import { openDelta } from './delta-table.js';
import { deltaStates, deltaVersions, writerTimes } from './delta-versions.js';
import { isDeltaTable } from './log/index.js';

export const delta: Source<DeltaPin> = {
  format: 'delta',
  noun: 'Delta',
  keeps: 'pin',
  types: 'declared',
  rowsIn: 'columnar',
  writesAtomically: true,
  open: openDelta,
  files: deltaFiles,
  reader: ({ version, catalogManaged }) =>
    catalogManaged ? undefined : { format: 'delta', options: { versionAsOf: String(version) } },
  versions: {
    isAt: isDeltaTable,
    pin: pinDelta,
    list: deltaVersions,
    operations: deltaOperations,
    states: deltaStates,
    past: deltaPast,
    summarize: summarizeDelta,
    writerTimes,
  },
};
