import { randomUUID } from 'node:crypto';
import { appendFile, copyFile, mkdir, open, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { KeyValue, SchemaElement } from 'hyparquet';
import { join as list, literal, sql, type Engine, type Sql } from '#engine';
import { TRAILER_BYTES, type DataType, type Field } from '#model';
import { encodeFooter, readFooter } from './footer.js';

export interface Writing {
  /** More options of DuckDB's COPY. */
  options?: Sql[];
  /** The footer's keys and values. */
  notes?: KeyValue[];
  /** The columns whose NULLs the footer counts, so that a reader sees that they hold nothing else. */
  blank?: string[];
}

/**
 * Writes a query's rows as Parquet, under the names of `columns` and of their fields, which the query has in the same
 * order. DuckDB cannot write two names that differ only in case, or a zoned millisecond, so the footer is replaced.
 */
export async function writeParquet(
  engine: Engine,
  query: Sql,
  columns: Field[],
  path: string,
  { options = [], notes, blank = [] }: Writing = {},
): Promise<void> {
  const draft = join(engine.scratchFolder, `${randomUUID()}.parquet`);
  const settings = list([sql`format parquet, write_bloom_filter false`, ...options]);
  await engine.run(sql`copy (${query}) to ${literal(draft)} (${settings})`);
  const { metadata, bytes } = await readFooter(draft, path);
  const { schema, leafPaths } = declared(metadata.schema, columns);
  const row_groups = metadata.row_groups.map((group) => ({
    ...group,
    // hyparquet rounds the statistics of decimals and times as it reads them.
    columns: group.columns.map(({ file_offset, meta_data }, index) => ({
      file_offset,
      meta_data: meta_data && {
        ...meta_data,
        path_in_schema: leafPaths[index]!,
        statistics: blank.includes(leafPaths[index]![0]!)
          ? { null_count: meta_data.statistics?.null_count }
          : undefined,
      },
    })),
  }));
  const file = await open(draft, 'r+');
  await file.truncate(bytes - metadata.metadata_length - TRAILER_BYTES).finally(() => file.close());
  await appendFile(
    draft,
    await encodeFooter({ ...metadata, schema, row_groups, key_value_metadata: notes ?? metadata.key_value_metadata }),
  );
  await mkdir(dirname(path), { recursive: true });
  await copyFile(draft, path);
  await rm(draft);
}

function declared(written: SchemaElement[], columns: Field[]): { schema: SchemaElement[]; leafPaths: string[][] } {
  const schema: SchemaElement[] = [];
  const leafPaths: string[][] = [];
  // DuckDB puts one repeated group between a list or map and its parts.
  function visit(parents: string[], name: string | undefined, type: DataType | undefined, inGroup: DataType[]): void {
    const element = written[schema.length]!;
    const path = [...parents, name ?? element.name];
    schema.push({ ...annotated(element, type), name: name ?? element.name });
    if (!element.num_children) leafPaths.push(path.slice(1));
    const parts = type?.kind === 'list' ? [type.element] : type?.kind === 'map' ? [type.key, type.value] : [];
    for (let index = 0; index < (element.num_children ?? 0); index++) {
      const field = type?.kind === 'struct' ? type.fields[index] : undefined;
      visit(path, field?.name, field?.type ?? inGroup[index], parts);
    }
  }
  visit([], 'schema', { kind: 'struct', fields: columns }, []);
  return { schema, leafPaths };
}

function annotated(element: SchemaElement, type: DataType | undefined): SchemaElement {
  const { logical_type: logical } = element;
  if (type?.kind === 'timestamp' && logical?.type === 'TIMESTAMP') {
    return { ...element, logical_type: { ...logical, isAdjustedToUTC: type.zoned } };
  }
  if (type?.kind === 'null') return { ...element, converted_type: undefined, logical_type: { type: 'NULL' } };
  return type?.kind === 'geometry' ? { ...element, logical_type: { type: 'GEOMETRY' } } : element;
}
