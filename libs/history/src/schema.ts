import { Audit } from './audit.js';
import { Comparisons } from './comparisons.js';
import { AlertRoutes, Deliveries } from './deliveries.js';
import { FileUses, Findings, Incidents, Nodes, Pipelines, Runs, StoredFiles } from './entities.js';
import { LatestNodes } from './latest-nodes.js';
import { LineageEvents, LineageUses, PipelineNamespaces } from './lineage-events.js';
import { Outbox } from './outbox.js';
import { Retirements } from './retirements.js';
import { Silences } from './silences.js';
import { Ticks } from './ticks.js';

/** Every table that the migrations make. */
export const entities = [
  AlertRoutes,
  Audit,
  Comparisons,
  Deliveries,
  FileUses,
  Findings,
  Incidents,
  LatestNodes,
  LineageEvents,
  LineageUses,
  Nodes,
  Outbox,
  PipelineNamespaces,
  Pipelines,
  Retirements,
  Runs,
  Silences,
  StoredFiles,
  Ticks,
];
