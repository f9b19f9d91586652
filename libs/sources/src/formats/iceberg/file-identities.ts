import { createHash } from 'node:crypto';
import type { ManifestEntry } from './metadata/manifests.js';
import { partitionKey, type ScanFile } from './metadata/scan-plan.js';

/** Two files of one table to which the function gives the same text have the same rows, under any one schema. */
export function fileIdentities(): (file: ScanFile) => string {
  // Thousands of files may share one long list.
  const digests = new WeakMap<ManifestEntry[], string>();
  function digestOf(deletes: ManifestEntry[]): string {
    if (deletes.length === 0) return '';
    let digest = digests.get(deletes);
    if (digest === undefined) {
      const names = deletes.map(({ recorded, blob, equalityIds }) => JSON.stringify([recorded, blob, equalityIds]));
      digest = createHash('sha256').update(names.sort().join()).digest('hex');
      digests.set(deletes, digest);
    }
    return digest;
  }
  return (file) =>
    JSON.stringify([file.path, partitionKey(file), digestOf(file.positionDeletes), digestOf(file.equalityDeletes)]);
}
