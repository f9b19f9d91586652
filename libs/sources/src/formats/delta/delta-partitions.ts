import type { DeltaFile } from './log/index.js';
import type { LoggedColumn } from '../../versions.js';
import { sql, value, type Engine } from '#engine';
import { DriftlineError, typeName, type DataType } from '#model';
import { fromText } from '../../types/convert.js';
import type { TableFile } from '../../stored/table-plan.js';

/** A file's value for each partition column, as text. PROTOCOL.md, "Partition Value Serialization". */
export function partitionOf({ partitionValues }: DeltaFile, columns: LoggedColumn[]): Map<string, string | null> {
  const values = new Map(Object.entries(partitionValues).map(([key, text]) => [key.toLowerCase(), text]));
  // An empty partition value is null, whatever its type.
  return new Map(columns.map(({ name, partitionKey = '' }) => [name, values.get(partitionKey) || null]));
}

export async function requireValidPartitions(
  engine: Engine,
  uri: string,
  { name, type }: LoggedColumn,
  files: TableFile[],
): Promise<void> {
  if (type.kind === 'text') return;
  const texts = [...new Set(files.flatMap((file) => file.partition.get(name) ?? []))];
  const [unread] = await engine.rows<{ text: string }>(sql`
    select text from unnest(${value(texts)}) partitions(text) where try(${fromText(sql`text`, type)}) is null limit 1`);
  const invalid = unread?.text ?? texts.find((text) => !isExact(text, type));
  if (invalid === undefined) return;
  const message = `The log of ${uri} gives "${invalid}" for the ${typeName(type)} partition column "${name}". Write that partition again.`;
  throw new DriftlineError('corrupt_file', message);
}

/** DuckDB's cast rounds away the places that a type lacks, and also takes `0x10` and `1_000`. */
function isExact(text: string, type: DataType): boolean {
  if (type.kind !== 'integer' && type.kind !== 'decimal') return true;
  const [, whole, fraction = '', exponent = 0] = /^[+-]?(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i.exec(text) ?? [];
  if (whole === undefined) return false;
  const kept = whole.length + Number(exponent) + (type.kind === 'decimal' ? type.scale : 0);
  return !/[1-9]/.test((whole + fraction).slice(Math.max(kept, 0)));
}
