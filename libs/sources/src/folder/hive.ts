import { unescape } from 'node:querystring';

const NULL_PARTITION = '__HIVE_DEFAULT_PARTITION__';

/** The `name=value` folders of a path within a table. A `%` that starts no escape, and `+`, stay as they are. */
export function hivePartition(path: string): Map<string, string | null> {
  const partition = new Map<string, string | null>();
  for (const folder of path.split('/').slice(0, -1)) {
    if (!isPartitionFolder(folder)) continue;
    const split = folder.indexOf('=');
    const text = folder.slice(split + 1);
    partition.set(percentDecode(folder.slice(0, split)), text === NULL_PARTITION ? null : percentDecode(text));
  }
  return partition;
}

export function isPartitionFolder(name: string): boolean {
  return name.indexOf('=') > 0;
}

function percentDecode(text: string): string {
  return text.replaceAll(/(%[\da-f]{2})+/gi, (escapes) => unescape(escapes));
}
