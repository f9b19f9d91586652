import { boolean, entity, integer, json, nullable, primary, serial, text } from './database/columns.js';
import type { FindingRecord, IncidentRecord, NodeRecord, RunRecord } from './records.js';

const scope = { pipeline: text, environment: text };

const lifecycle = {
  pk: serial,
  id: text,
  ...scope,
  severity: text,
  openedAt: text,
  openedRun: text,
  lastRun: text,
  resolvedAt: nullable(text),
  resolution: nullable(text),
};

/** A pipeline's row is the lock for its runs, findings and events. */
export const Pipelines = entity<{ name: string; events: number }>('pipelines', {
  name: primary(text),
  events: integer,
});

export const Runs = entity<RunRecord>('runs', {
  pk: serial,
  ...scope,
  id: text,
  fingerprint: text,
  backfilled: boolean,
  gitCommit: nullable(text),
  startedAt: text,
  recordedAt: text,
  concludedAt: nullable(text),
  acceptedAt: nullable(text),
  status: text,
  failing: boolean,
  baselineId: nullable(text),
  summary: json,
  sources: json,
  findings: integer,
  masks: json,
  report: { ...nullable(json), select: false },
});

export const Nodes = entity<NodeRecord>('nodes', {
  uuid: primary(text),
  runPk: integer,
  ...scope,
  runId: text,
  startedAt: text,
  name: text,
  position: integer,
  standing: text,
  node: json,
  settings: json,
  pin: nullable(json),
  snapshot: nullable(json),
  error: nullable(json),
  roots: nullable(json),
  stage: text,
  attempts: integer,
  baselineUuid: nullable(text),
  diff: nullable(json),
  change: nullable(json),
  outcome: nullable(json),
  lineage: nullable(json),
  question: nullable(json),
  proof: nullable(json),
  renames: nullable(json),
  carries: nullable(json),
});

export const StoredFiles = entity<{ hash: string }>('stored_files', { hash: primary(text) });

/** A node's hold on a stored file: a lease while its snapshot is being taken, then a reference with no end. */
export const FileUses = entity<{ holder: string; hash: string; leasedUntil: string | null }>('file_uses', {
  holder: primary(text),
  hash: primary(text),
  leasedUntil: nullable(text),
});

export const Findings = entity<FindingRecord>('findings', {
  ...lifecycle,
  incidentId: text,
  node: text,
  rule: text,
  runs: integer,
  worsenedAt: nullable(text),
  finding: json,
});

export const Incidents = entity<IncidentRecord>('incidents', {
  ...lifecycle,
  upstreamId: nullable(text),
  source: text,
  owner: nullable(text),
  summary: json,
});
