import { DriftlineError } from '#model';

export function corruptObject(label: string, reason: string, cause?: unknown): DriftlineError {
  const message = `The Delta table's file ${label} is damaged: ${reason}. Restore it from a copy.`;
  return new DriftlineError('corrupt_file', message, { cause });
}

export function missingObject(label: string): DriftlineError {
  const message = `The Delta table's file ${label} is missing. It was deleted or vacuumed: restore it, or use a later version.`;
  return new DriftlineError('data_file_missing', message);
}

export function unsupportedFeature(uri: string, feature: string): DriftlineError {
  const message = `The Delta table ${uri} uses ${feature}, which Driftline cannot read. Check a Parquet export of it instead.`;
  return new DriftlineError('unsupported_delta_feature', message);
}
