import { Audit } from '../service/audit.js';
import { Comparisons } from '../runs/comparisons.js';
import { AlertRoutes, Deliveries } from '../messages/deliveries.js';
import { FileUses, Findings, Incidents, Nodes, Pipelines, Runs, StoredFiles } from '../entities.js';
import { LatestNodes } from '../nodes/latest-nodes.js';
import { LineageEvents, LineageUses, PipelineNamespaces } from '../runs/lineage-events.js';
import { ListPieces } from '../lists/stored-pieces.js';
import { AwaitingPrune } from '../pruning/awaiting-prune.js';
import { Outbox } from '../messages/outbox.js';
import { Retirements } from '../pipelines/retirements.js';
import { Silences } from '../incidents/silences.js';
import { ShrunkSnapshots } from '../snapshots/copy-holders.js';
import { FileDifferences } from '../snapshots/file-differences.js';
import { Ticks } from '../service/ticks.js';

/** Every table that the migrations make. */
export const entities = [
  AlertRoutes,
  Audit,
  AwaitingPrune,
  Comparisons,
  Deliveries,
  FileDifferences,
  FileUses,
  Findings,
  Incidents,
  LatestNodes,
  LineageEvents,
  LineageUses,
  ListPieces,
  Nodes,
  Outbox,
  PipelineNamespaces,
  Pipelines,
  Retirements,
  Runs,
  ShrunkSnapshots,
  Silences,
  StoredFiles,
  Ticks,
];
