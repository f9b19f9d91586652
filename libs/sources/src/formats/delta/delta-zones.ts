import type { LoggedColumn } from '../../versions.js';
import { DriftlineError, offsetMsAt, type Problem } from '#model';
import type { TableFile } from '../../stored/table-plan.js';
import type { Column } from '../../table.js';

const VARIABLE = 'DRIFTLINE_DELTA_WRITER_ZONE';
const WALL_CLOCK = /^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(\.\d+)?$/;
const DAY_MS = 86_400_000;

/**
 * PROTOCOL.md: a partition timestamp with no offset is in its writer's zone, which the log does not record. This gives
 * each such value the offset of the zone that its file or the user names, and says what is known of the column's zone.
 */
export function settleZone({ name, type }: LoggedColumn, files: TableFile[]): Column['writerZone'] {
  if (type.kind !== 'timestamp' || !type.zoned) return undefined;
  const zones = new Set<string | null>();
  const instants = new Map<string, string>();
  for (const file of files) {
    const text = file.partition.get(name) ?? '';
    if (Number.isNaN(wallClockMs(text))) continue;
    const zone = file.writerZone ?? (process.env[VARIABLE] || null);
    zones.add(zone);
    if (zone === null) continue;
    const instant = instants.get(zone + text) ?? inUtc(text, zone);
    instants.set(zone + text, instant);
    file.partition = new Map(file.partition).set(name, instant);
  }
  return zones.has(null) ? null : ([...zones].find((zone) => zone !== 'UTC') ?? [...zones][0]);
}

export function assumedZoneWarning({ name }: Column): Problem {
  const message = `The partition column "${name}" has no time zone in the log, and is read as UTC. If its writer used another zone, set ${VARIABLE}.`;
  return { code: 'time_zone_assumed', message };
}

/** A timestamp with no offset, as if it were UTC. NaN for any other text. */
function wallClockMs(text: string): number {
  const [, day, time, fraction = ''] = WALL_CLOCK.exec(text) ?? [];
  return day === undefined ? NaN : Date.parse(`${day}T${time}${fraction}Z`);
}

/** As in `java.time`, a time that the clocks show twice or skip has the offset from before their change. */
function inUtc(text: string, zone: string): string {
  const [whole = '', fraction] = text.split('.');
  const wallMs = wallClockMs(whole);
  const [before, after] = [offsetMsAt(zone, wallMs - DAY_MS), offsetMsAt(zone, wallMs + DAY_MS)];
  if (before === undefined || after === undefined) {
    const message = `"${zone}" is not a time zone. Set ${VARIABLE} to a name such as Europe/Berlin.`;
    throw new DriftlineError('invalid_option', message);
  }
  const offsetMs = [before, after].find((offset) => offsetMsAt(zone, wallMs - offset) === offset) ?? before;
  return new Date(wallMs - offsetMs).toISOString().replace('.000', fraction === undefined ? '' : `.${fraction}`);
}
