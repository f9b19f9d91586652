import { counted, rankOf, type Fault, type NodeChange, type RowsProfile, type RuleLevel, type Severity } from '#model';
import { limitOf, modelSettingOf } from '../settings.js';
import type { Verdict } from '../subject.js';
import { assess, limitFor, mayBeUnusual } from './assess.js';
import { columnMeasures } from './column-measures.js';
import { MOST_QUIET_AGE, stands } from './faults.js';
import { breach, brokenPast, brokenStates, type States } from './invariants.js';
import { experienceOf, isEmpty, isReplaced, type Experience, type PastChange } from './lessons.js';
import type { Measure } from './measure.js';
import { rowMeasures, shrinkage, volume } from './row-measures.js';
import { inOwnUnits, readingOf, signOf, type Sign } from './sign.js';

/** A node's change, with all that it is judged by. */
export interface Case {
  node: string;
  change: NodeChange;
  /** Oldest first. */
  past: readonly PastChange[];
  before: RowsProfile;
  after: RowsProfile;
  key: readonly string[];
  exclude: readonly string[];
  /** The earlier faults that have been neither mended nor accepted. */
  faults: readonly Fault[];
  /** The rows that differ from the baseline's, where this run ends a failure that the model did not find. */
  sinceSound?: { removed: number; changedByColumn: Record<string, number> };
  /** A threshold of the config has spoken of the number of rows. */
  isCountTold?: boolean;
  /** Absent where data enters: at a node with no known inputs. */
  inputs?: Inputs;
}

/** What the nodes above did in this run. */
export interface Inputs {
  /** Whether the node's own logic is known to be as it was, is known to differ, or is not described. */
  logic: 'same' | 'edited' | 'unknown';
  /** `added` rows alone came, old rows were `rewritten` too, or something was `mended` or edited. */
  did: 'nothing' | 'added' | 'rewritten' | 'mended';
  /** The rows of the largest input. */
  rows: number;
  /** An input whose every new row it has always passed on, and how many that brought now. */
  mirrored?: { name: string; added: number; runs: number };
  /** The gravest finding above that can reach the node, and whether this run brought it. */
  fault?: { severity: Severity; isNew: boolean; reaches(column: string | null): boolean };
}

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

/**
 * Data enters at the roots, and at a node that was edited or changed by itself. Any other node is a function of its
 * inputs. Below a fault its unusual measures are that fault's reach, and otherwise only the grossest speak.
 */
function signsOf(given: Case, experience: Experience, levels: readonly RuleLevel[]): Sign[] {
  const { change, after, key, exclude, inputs } = given;
  const unusual = (measures: Measure[], strictness = 1): Sign[] =>
    measures.flatMap((measure) => {
      const usual = limitOf(levels, measure.column);
      const limit = limitFor(measure, experience, usual) * strictness;
      const surprise = mayBeUnusual(measure, change, experience, limit) && assess(measure, change, experience, limit);
      return surprise && surprise.score > limit && !isRestDay(surprise.measure, surprise.isUntried, experience)
        ? signOf(surprise, usual)
        : [];
    });
  const valuesOf = (part: 'added' | 'changed'): Measure[] =>
    change[part].columns
      // Of a changed row, the other columns are as they were.
      .filter(({ name }) => part === 'added' || Object.hasOwn(change.changedByColumn, name))
      .flatMap(({ name }) => columnMeasures(name, part, change, experience, key.includes(name)));
  const isJudged = ({ column }: Sign): boolean =>
    column === null || (!exclude.includes(column) && after.columns.some(({ name }) => name === column));
  const states: States = given;
  const pastBroken = (): Sign[] => brokenPast(change, experience, limitOf(levels, null));

  const entersHere = !inputs || inputs.logic === 'edited' || inputs.did === 'nothing';
  if (entersHere || inputs.fault?.isNew) {
    if (inputs && isEmpty(change)) return [];
    const measures = [...rowMeasures(change, experience), ...valuesOf('added'), ...valuesOf('changed')];
    const all = [...unusual(measures), ...pastBroken(), ...brokenStates(states, experience, inputs !== undefined)];
    if (entersHere) return all.filter(isJudged);
    const isReached = ({ column }: Sign): boolean => inputs.fault?.reaches(column) ?? false;
    const own = signsOf({ ...given, inputs: { ...inputs, fault: undefined } }, experience, levels);
    return [...all.filter(isJudged).filter(isReached), ...own.filter((sign) => !isReached(sign))];
  }
  const signs = brokenStates(states, experience, true);
  if (inputs.did === 'mended') return signs.filter(isJudged);
  const keepsRows = experience.lessons.every((lesson) => lesson.isWhole || lesson.change.removed.rows === 0);
  if (inputs.did === 'added' && keepsRows && !isReplaced(change) && !change.slid)
    signs.push(...unusual([shrinkage(change)]));
  if (inputs.did === 'added' && !change.slid)
    signs.push(
      ...pastBroken().filter(
        ({ observed }) => observed >= Math.max(100, inputs.logic === 'same' ? change.rowsBefore / 2 : 0),
      ),
    );
  if (inputs.logic === 'unknown') {
    const isRowWise = change.rowsAfter >= inputs.rows / 2;
    const ofTotals = [...valuesOf('changed'), ...(isReplaced(change) ? valuesOf('added') : [])];
    signs.push(...(isRowWise ? unusual([...valuesOf('added'), ...valuesOf('changed')], 2) : unusual(ofTotals, 5)));
  }
  const { mirrored } = inputs;
  if (mirrored && change.added.rows !== mirrored.added) {
    const gap = change.added.rows - mirrored.added;
    const message = `${mirrored.name} brought ${counted(mirrored.added, 'new row')} and it gained ${counted(change.added.rows, 'row')}, though the two were equal in each of the last ${mirrored.runs} runs`;
    const isGrave = mirrored.runs >= 5 && Math.abs(gap) > mirrored.added / 10;
    const band = { expected: mirrored.added, low: mirrored.added, high: mirrored.added };
    signs.push(
      breach(change.added.rows, {
        measure: 'mirrored',
        rule: 'rowCount',
        column: null,
        message,
        isGrave,
        lasts: false,
        band,
        excess: gap,
        move: gap,
      }),
    );
  }
  return signs.filter(isJudged);
}

/** A daily table's first weekend may be one on which nothing happens. */
function isRestDay({ name }: Measure, isUntried: boolean, { gapMs }: Experience): boolean {
  return isUntried && name === 'absence' && gapMs > 18 * 3_600_000;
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
