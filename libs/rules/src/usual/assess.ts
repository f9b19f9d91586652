import type { Change } from '#model';
import { counterpartsOf, DAY_MS, isUntried } from './calendar.js';
import { forecast, type Point } from './forecast.js';
import type { Experience, Lesson } from './lessons.js';
import type { Measure, Reading, Surprise } from './measure.js';
import { clamp, median, quantile } from './statistics.js';

interface Known extends Point {
  reading: Reading;
  lesson: Lesson;
}

/** A change covers so many usual gaps or more. */
const LONG = 1.5;

/**
 * Holds one measure of a change against the same measure of earlier ones. `limit` is the score at the edge of the usual
 * range. Undefined where the measure cannot be read, or nothing is known of it.
 */
export function assess(measure: Measure, change: Change, experience: Experience, limit: number): Surprise | undefined {
  const { scale, way, assumed, span } = measure;
  const { lessons, atMs, gapMs, periods, owed } = experience;
  const reading = measure.read(change);
  if (!reading || (span === 'long' && periods >= LONG)) return undefined;
  const all = lessons.flatMap((lesson) => knownIn(measure, lesson) ?? []);
  const points = all.filter(({ lesson }) => !isDoubted(measure, lesson));
  const count = points.length;
  if (count === 0 && assumed === undefined) return undefined;

  const fitted =
    count > 0 ? forecast(points, atMs, gapMs, scale) : { expected: scale.to(assumed ?? 0), spread: 0, peers: [] };
  const expected = scale.from(fitted.expected);
  const times = lessons.map((lesson) => lesson.atMs);
  const untried = !measure.isSteady && !experience.isScripted && isUntried(atMs, times, gapMs);
  const width = widthOf(measure, reading, points, fitted.spread, expected, untried);
  // A run that comes late may bring the rows of every run that it missed, and an early one only a part of its own.
  const busiest = Math.max(expected, ...points.slice(-7).map((point) => point.reading.value));
  const least = span === 'grows' && periods < 0.75 ? 0 : expected;
  const most = span === 'grows' && owed >= LONG ? busiest * owed : expected;
  const x = scale.to(reading.value);
  const distance = x - Math.min(Math.max(x, scale.to(least)), scale.to(most));
  const isWatched = way === 'both' || (way === 'up') === distance > 0;
  const alike = all.filter(
    (point) => fitted.peers.includes(point) || !points.includes(point) || atMs - point.atMs > 27 * DAY_MS,
  );
  const isDailyVolume = measure.name === 'rows' && gapMs > 0.75 * DAY_MS && count >= 14;
  const isExplained =
    !isWatched || hasPrecedent(x, distance, measure.isLevel || isDailyVolume ? alike : all, measure, experience);
  const surprise = {
    measure,
    change,
    reading,
    expected,
    low: scale.from(scale.to(least) - limit * width),
    high: scale.from(scale.to(most) + limit * width),
    score: isExplained ? 0 : Math.abs(distance) / width,
    earlier: points.map((point) => point.reading),
    peers: fitted.peers.map((point) => point.reading),
    isUntried: untried,
  };
  if (surprise.score <= limit) return leakOf(surprise, points, limit) ?? surprise;
  const other = measure.otherwise && assess(measure.otherwise, change, experience, limit);
  return other && other.score < surprise.score ? { ...surprise, score: other.score } : surprise;
}

/** How far a reading may be expected to lie from its forecast. The shorter the past, the more is assumed. */
function widthOf(
  { scale }: Measure,
  reading: Reading,
  points: Known[],
  spread: number,
  expected: number,
  isUntried: boolean,
): number {
  const known = Math.max(points.length, 1);
  const isCount = reading.sampled === undefined;
  // Part of the earlier errors was only the chance of their samples, which counts once, by this sample's size.
  const chance = isCount ? 0 : 1.5 * (median(points.map((point) => scale.error(point.reading))) || 0);
  const seen = Math.sqrt(Math.max(0, spread ** 2 - chance ** 2)) * (1 + 2 / known);
  // A count is taken to vary as a count of chance events does, until its past shows how it varies.
  const error = isCount
    ? scale.error({ ...reading, value: Math.sqrt(Math.abs((expected + 1) * (reading.value + 1))) - 1 }) *
      (spread === 0 && known >= 5 ? 0 : clamp(3 / known, 0.35, 1))
    : scale.error(reading);
  return Math.hypot(
    seen * (isUntried ? 2 : 1),
    1.2 * error * Math.sqrt(1 + 1 / known),
    scale.floor,
    scale.prior / (isUntried ? 1 : known),
  );
}

/** False only where `assess` would find nothing, at a small part of its cost: the last sound run was all but the same. */
export function mayBeUnusual(measure: Measure, change: Change, { lessons }: Experience, limit: number): boolean {
  const { scale, leaks } = measure;
  const reading = measure.read(change);
  const lesson = lessons.findLast((one) => !isDoubted(measure, one));
  const last = lesson && knownIn(measure, lesson);
  if (!reading || !last || (leaks && reading.value > 0)) return reading !== undefined;
  return Math.abs(scale.to(reading.value) - last.x) > (limit * scale.floor) / 2;
}

/** A warning that the last run raised ends only when its measure is well back, so that chance cannot absorb it. */
export function limitFor({ name, column }: Measure, { lessons }: Experience, limit: number): number {
  return lessons.at(-1)?.doubts.some((doubt) => doubt.column === column && doubt.measure === name && column !== null)
    ? 0.7 * limit
    : limit;
}

function knownIn(measure: Measure, lesson: Lesson): Known | undefined {
  const reading = measure.read(lesson.change);
  // A whole table shows what its values are like, and nothing of a batch's size or age.
  if (!reading || (lesson.isWhole && (reading.sampled === undefined || measure.rule === 'freshness'))) return undefined;
  return { atMs: lesson.atMs, x: measure.scale.to(reading.value), reading, lesson };
}

/** A faulty change is never learned from, and a doubtful one not for the column in doubt. */
function isDoubted({ column }: Measure, { doubts }: Lesson): boolean {
  return doubts.some((doubt) => doubt.severity === 'fail' || doubt.column === column);
}

/**
 * What the last sound run had is usual, and so is what came a day, a week or a month ago. There a warning counts too,
 * unless it has stood ever since: it was the first sight of a Sunday, or of a month's end.
 */
function hasPrecedent(
  x: number,
  distance: number,
  all: Known[],
  measure: Measure,
  { atMs, gapMs }: Experience,
): boolean {
  const last = all.findLast(({ lesson }) => !isDoubted(measure, lesson));
  const counterparts = counterpartsOf(atMs).flatMap((timeMs) =>
    all.filter(
      (point) =>
        Math.abs(point.atMs - timeMs) < gapMs / 2 &&
        point.atMs <= (last?.atMs ?? 0) &&
        point.lesson.doubts.every(({ severity }) => severity === 'warn'),
    ),
  );
  return [last ?? [], counterparts].flat().some((point) => (x - point.x) / distance < 0.5);
}

/** A slow leak is usual from each run to the next, so the last runs are also held against the first since an acceptance. */
function leakOf(surprise: Surprise, points: readonly Known[], limit: number): Surprise | undefined {
  const { measure, reading } = surprise;
  const { leaks, scale } = measure;
  if (!leaks) return undefined;
  const accepted = points.findLastIndex(({ lesson }) => lesson.accepted);
  const since = points.slice(Math.max(accepted, 0)).filter(({ lesson }) => !lesson.isWhole);
  const anchor = since.slice(0, Math.max(2, Math.floor(since.length / 3)));
  const lately = since.slice(anchor.length).slice(-1);
  if (lately.length === 0) return undefined;
  const level = median(anchor.map(({ x }) => x));
  const unsteadiness = quantile(
    anchor.map(({ x }) => Math.abs(x - level)),
    0.95,
  );
  const width = Math.hypot(unsteadiness * (1 + 4 / anchor.length), scale.error(reading), leaks.floor);
  const scoreOf = (x: number): number => ((leaks.way === 'up' ? 1 : -1) * (x - level)) / width;
  const score = scoreOf(scale.to(reading.value));
  if (score <= limit || lately.some(({ x }) => scoreOf(x) < limit / 2)) return undefined;
  const [low, expected, high] = [
    scale.from(level - limit * width),
    scale.from(level),
    scale.from(level + limit * width),
  ];
  return { ...surprise, expected, low, high, score, peers: anchor.map((point) => point.reading) };
}
