import { counted, type RuleLevel } from '#model';
import { limitOf } from '../settings.js';
import { assess, limitFor, mayBeUnusual } from './assess.js';
import { columnMeasures } from './column-measures.js';
import { breach, brokenPast, brokenStates, type States } from './invariants.js';
import { isEmpty, isReplaced, type Experience } from './lessons.js';
import type { Measure } from './measure.js';
import { rowMeasures, shrinkage } from './row-measures.js';
import { signOf, type Sign } from './sign.js';
import type { Case } from './case.js';

/**
 * Data enters at the roots, and at a node that was edited or changed by itself. Any other node is a function of its
 * inputs. Below a fault its unusual measures are that fault's reach, and otherwise only the grossest speak.
 */
export function signsOf(given: Case, experience: Experience, levels: readonly RuleLevel[]): Sign[] {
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
