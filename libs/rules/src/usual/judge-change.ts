import { rankOf, type Fault, type RuleLevel } from '#model';
import { modelSettingOf } from '../settings.js';
import type { Verdict } from '../subject.js';
import { assess } from './assess.js';
import { MOST_QUIET_AGE, stands } from './faults.js';
import { experienceOf, isReplaced } from './lessons.js';
import { volume } from './row-measures.js';
import { inOwnUnits, readingOf, type Sign } from './sign.js';
import type { Case } from './case.js';
import { signsOf } from './find-signs.js';

export interface Judged {
  verdicts: Verdict[];
  faults: Fault[];
  mends: boolean;
}

/** One bad batch moves many measures, and a few of them say enough. */
const MOST_WARNINGS = 3;

/** Is this change usual here? It gives one finding for each spoiled column, and those of faults that still stand. */
export function judgeChange(given: Case, levels: readonly RuleLevel[]): Judged {
  const { change, past, after, inputs } = given;
  const experience = experienceOf(change, past);
  const usualRows = assess(volume, change, experience, 1)?.expected ?? 0;
  const mayHaveMended = change.removed.rows + change.changed.rows > 0 || change.added.rows > 1.2 * usualRows;
  const whole = mayHaveMended ? change.sinceFault : undefined;
  const standing = given.faults.filter((fault) =>
    fault.isInherited ? inputs?.fault : stands(fault, change, whole, after, experience),
  );
  const mended = given.faults.filter((fault) => !fault.isInherited && !standing.includes(fault));
  const mends = whole !== undefined && mended.length > 0;
  let signs = experience.isRerun || change.rowsBefore + past.length === 0 ? [] : signsOf(given, experience, levels);
  if (mends) {
    // Mending rewrites old rows, so such a run is judged together with the runs since before the fault.
    const together = { ...whole, earlier: change.earlier };
    const isElsewhere = ({ column, measure, isGrave }: Sign): boolean =>
      isGrave &&
      (column === null
        ? measure === 'copies'
        : !['changed', 'age'].includes(measure) && mended.every((fault) => fault.column !== column));
    signs = [
      ...signs.filter(isElsewhere),
      ...signsOf({ ...given, change: together }, experienceOf(together, past), levels),
    ];
  }

  const { sinceSound } = given;
  const isLossTold = given.isCountTold && change.rowsAfter < change.rowsBefore;
  const isTakenBack = ({ measure, column }: Sign): boolean =>
    sinceSound !== undefined &&
    ['removed', 'changed', 'shrinkage'].includes(measure) &&
    !(column === null ? sinceSound.removed : sinceSound.changedByColumn[column]);
  signs = signs.filter((sign) => !isTakenBack(sign) && !(sign.measure === 'removed' && isLossTold));

  const fresh = mostTelling(signs.flatMap((sign) => faultOf(sign, given, levels) ?? []));
  const older = standing
    .filter(({ column }) => column === null || after.columns.some(({ name }) => name === column))
    .filter((fault) => (fault.lasts || fault.age < MOST_QUIET_AGE) && modelSettingOf(fault.rule, levels, fault.column))
    .map((fault) => ({ ...fault, age: fault.age + 1 }));
  const isRaised = (fault: Fault): boolean => fault.lasts || (experience.isRerun && fault.age === 1);
  const earlierOf = (fault: Fault): Fault | undefined =>
    older.find(({ column, lasts }) => column === fault.column && lasts);
  // A new fault of a column takes the place of the one that stands there, unless it is milder.
  const faults = fresh.flatMap((fault) => {
    const earlier = earlierOf(fault);
    if (earlier && rankOf(fault.severity) < rankOf(earlier.severity)) return [];
    const isMore = earlier?.measure === fault.measure && earlier.of === fault.of;
    return earlier
      ? {
          ...fault,
          lasts: true,
          since: earlier.since,
          age: earlier.age,
          ...(isMore && isReplaced(change) ? {} : { excess: isMore ? earlier.excess + fault.excess : fault.excess }),
        }
      : fault;
  });
  const kept = older.filter((fault) => !faults.some(({ column }) => column === fault.column && isRaised(fault)));
  const verdictOf = (fault: Fault, isNew: boolean): Verdict => {
    const { rule, severity, column, message, measure, isInherited } = fault;
    const { observed, band } = inOwnUnits(readingOf(fault), fault.band);
    return {
      rule,
      severity,
      node: given.node,
      column,
      observed,
      threshold: observed < band.low ? band.low : band.high,
      thresholdSource: modelSettingOf(rule, levels, column)?.source ?? `rules.${rule}`,
      band,
      before: band.expected,
      after: observed,
      ...fault.told,
      message: isNew ? message : `${message}, in the run of ${fault.at.slice(0, 16).replace('T', ' ')}`,
      byChange: false,
      measure,
      isCarried: !isNew,
      isTentative: fault.isTentative,
      isInherited,
    };
  };
  return {
    verdicts: [
      ...faults.map((fault) => verdictOf(fault, true)),
      ...kept.filter(isRaised).map((fault) => verdictOf(fault, false)),
    ],
    faults: [...faults, ...kept].filter(({ measure }) => measure !== 'leak'),
    mends,
  };
}

function faultOf(sign: Sign, { change, inputs }: Case, levels: readonly RuleLevel[]): Fault | undefined {
  const { isGrave, move, lasts, ...facts } = sign;
  const setting = modelSettingOf(sign.rule, levels, sign.column);
  if (!setting || Math.abs(move) < setting.minChange) return undefined;
  if (setting.direction !== 'both' && (setting.direction === 'up') !== move > 0) return undefined;
  // New data cannot rewrite what an edit's own old rows were.
  const isOwn =
    inputs?.logic === 'edited' && inputs.did === 'added' && ['removed', 'changed', 'shrinkage'].includes(sign.measure);
  const reach = inputs?.fault?.isNew && !isOwn && inputs.fault.reaches(sign.column) ? inputs.fault.severity : undefined;
  const severity = isGrave && reach !== 'warn' ? setting.grave : setting.mild;
  if (severity === undefined) return undefined;
  // A warning of what happened to much of the table stays too. The next batch may be sound, but the table is not.
  const isWide =
    !sign.measure.match(/^(rows|absence)$/) &&
    change.removed.rows + change.changed.rows >= change.rowsBefore / 10 &&
    change.added.rows === 0;
  const stays = (isGrave && severity === 'fail') || (isWide && reach === undefined);
  return {
    ...facts,
    severity,
    lasts: lasts && stays,
    ...(reach && { isInherited: true }),
    at: change.at,
    since: change.since,
    age: 0,
  };
}

/** The gravest and furthest sign of each column and of the table, and of those that only warn the first few. */
function mostTelling(all: Fault[]): Fault[] {
  // That a column's values went missing says more than that they changed.
  const isBlanked = ({ measure, column, severity }: Fault): boolean =>
    measure === 'changed' &&
    all.some((other) => other.column === column && other.rule === 'nullRate' && other.severity === severity);
  // Copies of old rows repeat their ids and their dates.
  const hasCopies = all.some(({ measure, severity }) => measure === 'copies' && severity === 'fail');
  const isCopied = ({ measure, severity }: Fault): boolean =>
    hasCopies && (severity === 'warn' || ['unique', 'age'].includes(measure));
  const ranked = all
    .filter((fault) => !isBlanked(fault) && !isCopied(fault))
    .toSorted(
      (a, b) => rankOf(b.severity) - rankOf(a.severity) || Number(b.lasts) - Number(a.lasts) || b.score - a.score,
    );
  const best = ranked.filter((fault, index) => ranked.findIndex(({ column }) => column === fault.column) === index);
  const minor = best.filter(
    ({ severity, column, isInherited }) => isInherited || (severity === 'warn' && column !== null),
  );
  const dropped = new Set(minor.slice(minor.some(({ isInherited }) => isInherited) ? 2 : MOST_WARNINGS));
  return best.filter((fault) => !dropped.has(fault));
}
