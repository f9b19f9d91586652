import type { FileMetaData, SchemaElement } from 'hyparquet';
import type { Engine } from '#engine';
import { blankColumns, mayBeDuration, namedRangeOf, withDurations } from '#model';
import { legacyCalendarOf, writerZoneOf, type LegacyCalendar } from '#model';
import { statObject } from '#storage';
import { arrowFields } from './arrow-schema.js';
import { STORAGE_NOTE } from './file-storage.js';
import { readFooter } from './footer.js';
import { rangeAt } from './integer-range.js';
import type { StoredFile } from './table-plan.js';

/** What opening a table needs of a footer. */
export interface FooterFacts extends Pick<
  StoredFile,
  | 'bytes'
  | 'rows'
  | 'rowGroups'
  | 'bySpark'
  | 'arrowSchema'
  | 'storageNote'
  | 'ranges'
  | 'writerZone'
  | 'blank'
  | 'namedRange'
> {
  stamp: string;
  schema: SchemaElement[];
  schemaText: string;
  calendar: LegacyCalendar | undefined;
}

/** An engine forgets its footers once their schemas are this long in all. */
const MAX_CHARACTERS = 4_000_000;
const MAX_FIELDS_WITH_RANGES = 32;

const memories = new WeakMap<Engine, { files: Map<string, FooterFacts>; characters: number }>();

/** Two versions of a table share most files, so an engine reads a footer once for as long as the file's stamp holds. */
export async function footerFacts(engine: Engine, location: string, label: string): Promise<FooterFacts> {
  const memory = memories.get(engine) ?? { files: new Map<string, FooterFacts>(), characters: 0 };
  memories.set(engine, memory);
  const known = memory.files.get(location);
  const info = known && (await statObject(location));
  if (known && info?.stamp === known.stamp && info.bytes === known.bytes) return known;

  const { metadata, ...footer } = await readFooter(location, label);
  const arrowSchema = metadata.key_value_metadata?.find((note) => note.key === 'ARROW:schema')?.value;
  const schema = metadata.schema.some(mayBeDuration)
    ? withDurations(metadata.schema, await arrowFields(arrowSchema))
    : metadata.schema;
  const facts = {
    ...footer,
    schema,
    schemaText: JSON.stringify(schema),
    rowGroups: metadata.row_groups.length,
    bySpark: metadata.key_value_metadata?.some(({ key }) => key.startsWith('org.apache.spark.')) ?? false,
    arrowSchema: schema.some(isZoned) ? arrowSchema : undefined,
    storageNote: metadata.key_value_metadata?.find(({ key }) => key === STORAGE_NOTE)?.value,
    blank: blankColumns(metadata),
    namedRange: namedRangeOf(metadata),
    ranges: rangesOf(metadata),
    calendar: legacyCalendarOf(metadata),
    writerZone: writerZoneOf(metadata),
  };
  memory.characters += facts.schemaText.length;
  if (memory.characters > MAX_CHARACTERS) memories.delete(engine);
  else memory.files.set(location, facts);
  return facts;
}

/** Only of a flat and narrow file, for which they cost little. */
function rangesOf(metadata: FileMetaData): StoredFile['ranges'] {
  const fields = metadata.schema.slice(1);
  if (fields.length > MAX_FIELDS_WITH_RANGES || fields.some((field) => field.num_children)) return undefined;
  return fields.map(({ type, converted_type: converted = 'INT', logical_type: logical }, place) => {
    const mayBeInteger =
      type?.startsWith('INT') && converted.startsWith('INT') && (logical?.type ?? 'INTEGER') === 'INTEGER';
    return mayBeInteger ? rangeAt(metadata, place) : undefined;
  });
}

function isZoned({ logical_type: logical }: SchemaElement): boolean {
  return logical?.type === 'TIMESTAMP' && logical.isAdjustedToUTC;
}
