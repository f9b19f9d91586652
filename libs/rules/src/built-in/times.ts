import { formatDuration } from '#model';
import { DAY_MS } from '../usual/calendar.js';
import { WHOLE_NODE, type ThresholdRule } from '../rule.js';
import { columnIn, namesOf } from './columns.js';

const ZONE = /(Z|[+-]\d\d:?\d\d)$/;

/** How long before the run's start its table last changed or, for a time column, its newest value lies. */
export const freshness: ThresholdRule = {
  kind: 'threshold',
  name: 'freshness',
  defaults: { unit: 'time', direction: 'up' },
  columnsOptIn: true,
  learnsLevel: true,
  columns({ after: { profile }, isSegment }) {
    const times = (profile?.columns ?? []).filter(({ type }) => type.kind === 'date' || type.kind === 'timestamp');
    return [...(profile && !isSegment ? [null] : []), ...namesOf(times)];
  },
  valueOf(state, name) {
    const newest = name === null ? state.outcome?.changedAt : columnIn(state, name)?.max;
    if (typeof newest !== 'string') return undefined;
    const age = Date.parse(state.startedAt) - endOf(newest);
    return Number.isNaN(age) ? undefined : Math.max(age, 0);
  },
  label: (column) => (column === null ? 'the time since the table changed' : `the age of the newest ${column}`),
  format: formatDuration,
};

/** A date lasts until its end, and a time with no zone is taken as UTC. */
function endOf(time: string): number {
  if (!time.includes(':')) return Date.parse(time) + DAY_MS;
  return Date.parse(ZONE.test(time) ? time : `${time}Z`);
}

/** How long the node took, as the run reports it. */
export const duration: ThresholdRule = {
  kind: 'threshold',
  name: 'duration',
  defaults: { unit: 'time', direction: 'up' },
  learnsLevel: true,
  columns: ({ isSegment }) => (isSegment ? [] : WHOLE_NODE()),
  valueOf: ({ node }) => (node.status === 'success' ? node.durationMs : undefined),
  label: () => 'its duration',
  format: formatDuration,
  isSlight: ({ before, after }) => Math.abs(after - before) < 1000,
};
