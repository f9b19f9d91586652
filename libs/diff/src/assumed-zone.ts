import { sql, value, type Engine } from '#engine';
import { DriftlineError } from '#model';
import { columnAt, type Table } from '#sources';

const QUARTER_HOUR_US = 900_000_000n;
/** Every offset from UTC-14 to UTC+14. */
const OFFSETS_US = Array.from({ length: 113 }, (_, step) => BigInt(step - 56) * QUARTER_HOUR_US);
const WITHOUT_OFFSET = /[ T]\d\d:\d\d:[\d.]+$/;

/** A column of a table. */
interface Place {
  table: Table;
  index: number;
}

/**
 * Refuses a diff that hangs on a zone which is only assumed: read in another zone than UTC, more of the first column's
 * timestamps would be instants that the second has.
 */
export async function requireZoneFits(
  engine: Engine,
  { table: own, index: ownIndex }: Place,
  { table: other, index }: Place,
): Promise<void> {
  const [assumed, column] = [own.columns[ownIndex], other.columns[index]];
  if (assumed?.writerZone !== null || column?.type.kind !== 'timestamp') return;
  const { name } = assumed;
  // One text on both sides is one instant, whatever its zone.
  const shared = new Set(column.writerZone === null ? textsWithoutOffset(other, column.name) : []);
  const texts = textsWithoutOffset(own, name).filter((text) => !shared.has(text));
  const files = other.files.filter(({ partition }) => !shared.has(partition?.get(column.name) ?? ''));
  if (texts.length === 0 || files.length === 0) return;

  const instant = column.type.wide ? sql`${columnAt(index)} // 1000` : sql`epoch_us(${columnAt(index)})`;
  const [best] = await engine.rows<{ isUtc: boolean }>(sql`
      select shift::bigint = 0 as "isUtc"
      from unnest(${value(texts)}) texts(text), unnest(${value(OFFSETS_US.map(String))}) shifts(shift)
      where epoch_us(text::timestamp) - shift::bigint in (select ${instant} from ${other.relation({ files })})
      group by shift order by count(*) desc, "isUtc" desc limit 1`);
  if (best === undefined || best.isUtc) return;
  throw new DriftlineError(
    'ambiguous_time_zone',
    `The log of ${own.pin.uri} gives the partition column "${name}" without a time zone, and its values fit the ` +
      'other side better in another zone than in UTC. Set DRIFTLINE_DELTA_WRITER_ZONE to the zone of the Spark ' +
      'session that wrote it, such as Europe/Berlin or UTC.',
  );
}

function textsWithoutOffset({ files }: Table, column: string): string[] {
  const texts = new Set(files.flatMap(({ partition }) => partition?.get(column) ?? []));
  return [...texts].filter((text) => WITHOUT_OFFSET.test(text));
}
