import { History1798156800000 } from './1798156800000-history.js';
import { Service1798200000000 } from './1798200000000-service.js';
import { Alerts1798200100000 } from './1798200100000-alerts.js';
import { RunCommit1798200300000 } from './1798200300000-run-commit.js';
import { LineageEvents1798200400000 } from './1798200400000-lineage-events.js';
import { NodeOutcome1798210000000 } from './1798210000000-node-outcome.js';
import { RunMasks1798300000000 } from './1798300000000-run-masks.js';
import { LineageNames1798300100000 } from './1798300100000-lineage-names.js';
import { IncidentUpdates1798300200000 } from './1798300200000-incident-updates.js';
import { RetentionPolicies1798300500000 } from './1798300500000-retention-policies.js';
import { WholeReports1798400000000 } from './1798400000000-whole-reports.js';
import { NodeChange1798500000000 } from './1798500000000-node-change.js';
import { NodeProof1798700000000 } from './1798700000000-node-proof.js';
import { AcrossPipelines1798700100000 } from './1798700100000-across-pipelines.js';
import { OnCall1798800000000 } from './1798800000000-on-call.js';
import { ConfigRefusals1798800500000 } from './1798800500000-config-refusals.js';
import { Sessions1798800100000 } from './1798800100000-sessions.js';
import { DeclaredMasks1798800900000 } from './1798800900000-declared-masks.js';
import { FileDifferences1798910000000 } from './1798910000000-file-differences.js';
import { ListPieces1798920000000 } from './1798920000000-list-pieces.js';
import { AwaitingPrune1798920100000 } from './1798920100000-awaiting-prune.js';

/** Oldest first. A released migration is never edited. */
export const migrations = [
  History1798156800000,
  Service1798200000000,
  Alerts1798200100000,
  RunCommit1798200300000,
  LineageEvents1798200400000,
  NodeOutcome1798210000000,
  RunMasks1798300000000,
  LineageNames1798300100000,
  IncidentUpdates1798300200000,
  RetentionPolicies1798300500000,
  WholeReports1798400000000,
  NodeChange1798500000000,
  NodeProof1798700000000,
  AcrossPipelines1798700100000,
  OnCall1798800000000,
  Sessions1798800100000,
  ConfigRefusals1798800500000,
  DeclaredMasks1798800900000,
  FileDifferences1798910000000,
  ListPieces1798920000000,
  AwaitingPrune1798920100000,
];
