import { DriftlineError } from '#model';

export const LOG_FOLDER = '_delta_log';

export interface LogObject {
  /** From the table's folder. */
  path: string;
  /** Unknown for an object that was listed by name alone. */
  bytes?: number;
  /** Unknown then too, and for a copy. */
  modifiedMs?: number;
}

export interface Log {
  commits: Map<number, LogObject>;
  /** For each version, all parts of one whole checkpoint. */
  checkpoints: Map<number, LogObject[]>;
  /** The versions that have a checksum file. */
  checksums: Set<number>;
  /** -1 when the log is empty. */
  latest: number;
}

/** What one version is read from: a whole checkpoint or none, then every later commit up to it, with no gap. */
export interface LogSegment {
  checkpoint: LogObject[];
  commits: LogObject[];
}

// A version of more digits is past what a number counts exactly.
const COMMIT = /^_delta_log\/(0{5}\d{15})\.json$/;
const CHECKSUM = /^_delta_log\/(0{5}\d{15})\.crc$/;
const CHECKPOINT =
  /^_delta_log\/(0{5}\d{15})\.checkpoint\.(?:parquet|(\d{10})\.(\d{10})\.parquet|[\da-fA-F-]{36}\.(?:json|parquet))$/;

export function logSegment(uri: string, log: Log, version: number): LogSegment {
  if (!Number.isInteger(version) || version < 0 || version > log.latest) {
    const message = `The Delta table ${uri} has no version ${version}. Its latest is ${log.latest}.`;
    throw new DriftlineError('delta_version_not_found', message);
  }
  const commits: LogObject[] = [];
  let start = version;
  for (; start >= 0 && !log.checkpoints.has(start); start--) {
    const commit = log.commits.get(start);
    if (!commit) throw commitMissing(uri, log, start, version);
    commits.push(commit);
  }
  return { checkpoint: log.checkpoints.get(start) ?? [], commits: commits.reverse() };
}

export function versionPath(version: number, extension: 'json' | 'crc'): string {
  return `${LOG_FOLDER}/${String(version).padStart(20, '0')}.${extension}`;
}

/** What a name in the log's folder stands for. Undefined for all that a reader passes over. */
export function kindOfName(name: string): 'commit' | 'checkpoint' | 'checksum' | undefined {
  const path = `${LOG_FOLDER}/${name}`;
  if (COMMIT.test(path)) return 'commit';
  if (CHECKSUM.test(path)) return 'checksum';
  return CHECKPOINT.test(path) ? 'checkpoint' : undefined;
}

/** A checkpoint that lacks a part, or has an empty one, was never finished and is left out. */
export function indexLog(objects: LogObject[]): Log {
  const log: Log = { commits: new Map(), checkpoints: new Map(), checksums: new Set(), latest: -1 };
  const partsSeen = new Map<string, LogObject[]>();
  for (const object of objects) {
    const commit = COMMIT.exec(object.path);
    if (commit) log.commits.set(Number(commit[1]), object);
    const checksum = CHECKSUM.exec(object.path);
    if (checksum) log.checksums.add(Number(checksum[1]));

    const [, version, part, parts] = CHECKPOINT.exec(object.path) ?? [];
    if (version === undefined || object.bytes === 0) continue;
    if (parts === undefined) {
      log.checkpoints.set(Number(version), [object]);
    } else if (Number(part) >= 1 && Number(part) <= Number(parts)) {
      const seen = [...(partsSeen.get(`${version}.${parts}`) ?? []), object];
      partsSeen.set(`${version}.${parts}`, seen);
      if (seen.length === Number(parts)) log.checkpoints.set(Number(version), seen);
    }
  }
  log.latest = [...log.commits.keys(), ...log.checkpoints.keys()].reduce((a, b) => Math.max(a, b), -1);
  return log;
}

/** Cleaning removes the oldest commits, up to a checkpoint. Any other missing commit is damage. */
function commitMissing(uri: string, log: Log, missing: number, wanted: number): DriftlineError {
  const [oldest] = [...log.checkpoints.keys()].filter((version) => version > wanted).sort((a, b) => a - b);
  if (oldest !== undefined && ![...log.commits.keys()].some((version) => version < missing)) {
    const message = `The log of ${uri} no longer holds version ${wanted}: it was cleaned up. Use version ${oldest} or later.`;
    return new DriftlineError('delta_log_cleaned', message);
  }
  const commit = `${uri}/${versionPath(missing, 'json')}`;
  const message = `The Delta log has a gap: version ${wanted} needs ${commit}, which is missing. Restore it from a copy.`;
  return new DriftlineError('corrupt_file', message);
}
