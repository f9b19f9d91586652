import { countOnly, type Change, type NodeChange, type NodeOutcome, type Raised, type Sample } from '#model';
import { DAY_MS, HOUR_MS } from './calendar.js';
import { median } from './statistics.js';

/** A node's change in an earlier run, with its verdict. */
export interface PastChange {
  change: NodeChange;
  outcome: NodeOutcome | null;
  accepted: boolean;
}

/** An earlier change, as far as it may be learned from. */
export interface Lesson {
  change: Change;
  atMs: number;
  /** What was unusual in it, unless somebody accepted it. */
  doubts: Raised[];
  accepted: boolean;
  /** It is the table as it once was, and no batch. */
  isWhole?: boolean;
}

/** What a change is judged by. */
export interface Experience {
  /** Oldest first. */
  lessons: Lesson[];
  atMs: number;
  /** The usual time from run to run. */
  gapMs: number;
  /** This change's span in such gaps, and the same since rows last came. */
  periods: number;
  owed: number;
  /** A script is loading the past, so the clock says nothing. Each run then counts as a day. */
  isScripted: boolean;
  /** It came early and changed nothing. */
  isRerun: boolean;
}

const SCRIPTED_MS = 30_000;

/** Two months of daily runs, or over two weeks of hourly ones. */
export const lessonsWanted = (gapMs: number): number => (gapMs < 18 * HOUR_MS ? 360 : 63);

export const isEmpty = ({ added, changed, removed }: Change): boolean => added.rows + changed.rows + removed.rows === 0;

/** Most of its rows went, and others took their place. */
export const isReplaced = ({ removed, added, rowsBefore }: Change): boolean =>
  removed.rows >= 0.5 * rowsBefore && rowsBefore > 0 && added.rows >= 0.1 * removed.rows;

/** A table that is written anew is no batch, so only other such changes are its like. */
export const isAlike = (change: Change, earlier: Change): boolean => !isReplaced(change) || isReplaced(earlier);

const spanOf = ({ at, since }: Change): number => Math.max(Date.parse(at) - Date.parse(since), SCRIPTED_MS);

export function experienceOf(change: NodeChange, past: readonly PastChange[]): Experience {
  const real = past
    .filter((one) => one.change.at !== one.change.since || one.change.rowsBefore > 0)
    .map((one) => spanOf(one.change));
  const earlier = [change, ...past.map((one) => one.change)].find((one) => one.earlier)?.earlier ?? [];
  const spans = real.length > 0 ? real : isEmpty(change) || spanOf(change) > SCRIPTED_MS ? earlier.map(spanOf) : [];
  const usualMs = spans.length > 0 ? median(spans.slice(-21)) : spanOf(change);
  const isScripted = usualMs <= SCRIPTED_MS;
  const isRerun = (one: Change): boolean => isEmpty(one) && spanOf(one) < usualMs / 2;

  // The first rows of a table are no batch, and it has no habits before them.
  const loaded = past.findIndex((one) => one.change.rowsBefore > 0);
  const since = loaded < 0 ? [] : past.slice(loaded);
  const firstSince = (since[0]?.change ?? change).since;
  const unseen = earlier
    .filter(({ at }) => at <= firstSince)
    // What a table did before the model knew it may have been meant, so no leak is measured across it.
    .map((one) => ({ change: one, outcome: null, accepted: !one.cut }));
  // A run that mends a fault is like no other.
  const runs = [...unseen, ...since].filter((one) => !isRerun(one.change) && !one.outcome?.mends);
  const first = past[(loaded < 0 ? past.length : loaded) - 1]?.change;
  const gapMs = isScripted ? DAY_MS : usualMs;
  const atMs = Date.parse(change.at);
  const lessons: Lesson[] = runs.slice(-lessonsWanted(gapMs)).map(({ change: one, outcome, accepted }, index, all) => ({
    change: one,
    atMs: isScripted ? atMs - (all.length - index) * DAY_MS : Date.parse(one.at),
    doubts: accepted
      ? []
      : (outcome?.raised.filter(({ measure, isCarried, isTentative }) => measure && !isCarried && !isTentative) ?? []),
    accepted,
  }));

  const periods = isScripted ? (change.runs ?? 1) : spanOf(change) / gapMs;
  const dry = lessons.length - 1 - lessons.findLastIndex((lesson) => lesson.change.added.rows > 0);
  return {
    lessons: [...wholeTableIn(lessons, change, first), ...lessons],
    atMs,
    gapMs,
    periods,
    owed: periods + Math.min(dry, 14),
    isScripted,
    isRerun: isRerun(change),
  };
}

/** Until there are a few batches, the table as it was stands for one. */
function wholeTableIn(lessons: readonly Lesson[], change: Change, first: Change | undefined): Lesson[] {
  const changes = lessons.map((lesson) => lesson.change).filter((one) => isAlike(change, one));
  const isFirstRewrite = changes.length === 0 && change.before;
  const source =
    first?.added.sampled && !isFirstRewrite
      ? { ...first, before: first.added }
      : [...changes, change].find(({ before }) => before);
  const { before } = source ?? {};
  if (!source || !before) return [];
  const standIn = (part: 'added' | 'changed'): Sample =>
    changes.filter((one) => one[part].sampled > 0).length > 3 ? countOnly(0) : before;
  const whole = { ...source, added: standIn('added'), changed: standIn('changed') };
  return [{ change: whole, atMs: Date.parse(source.since), doubts: [], accepted: false, isWhole: true }];
}
