import type { Reading, Survey } from './survey.js';

/**
 * Settles the decimal mark and the order of dates in the columns whose own values leave them open: by the table's
 * other columns, or else by the two conventions that have no real rival.
 */
export function settleStyles(surveys: Survey[], commaSeparated: boolean): Survey[] {
  const shown = surveys.flatMap((survey) =>
    survey.styledAt && !isAmbiguous(survey) ? survey.readings.slice(0, 1) : [],
  );
  return surveys.map((survey) => {
    if (!isAmbiguous(survey)) return survey;
    const kind = survey.readings[0]?.kind;
    const styles = new Set(shown.filter((reading) => reading.kind === kind).map((reading) => reading.style));
    const onlyDots = survey.marks.size === 1 && survey.marks.has('.');
    if (styles.size === 0 && onlyDots && kind === 'stamp') styles.add('dmy');
    if (styles.size === 0 && onlyDots && kind === 'number' && commaSeparated) styles.add('point');
    return styles.size === 1 ? inStyle(survey, [...styles][0]) : survey;
  });
}

/** Takes the style of the same column in the other table, if that writes the same separators. */
export function borrowStyle(survey: Survey, other: Survey): Survey {
  const [theirs] = other.readings;
  if (!isAmbiguous(survey) || isAmbiguous(other) || !other.styledAt || !theirs) return survey;
  const alike = theirs.kind === survey.readings[0]?.kind && [...survey.marks].every((mark) => other.marks.has(mark));
  return alike ? inStyle(survey, theirs.style) : survey;
}

/** Whether two styles read every value, and give some value two meanings. */
export function isAmbiguous({ styledAt, readings: [first, second] }: Survey): boolean {
  return styledAt !== undefined && first !== undefined && first.kind === second?.kind;
}

/** What is ambiguous, where, and how to settle it. */
export function ambiguityOf(name: string, { readings, styledAt, marks }: Survey): string {
  const [mark = '.'] = marks;
  const [shape, meanings, fix] =
    readings[0]?.kind === 'number'
      ? [`1${mark}234`, 'a fraction or thousands', '#decimal=point or #decimal=comma']
      : [`01${mark}02${mark}2024`, 'day first or month first', '#dates=dmy or #dates=mdy'];
  return `The column "${name}" has a value written like ${shape} at ${styledAt}, which may be ${meanings}. Add ${fix} to that table's path.`;
}

function inStyle(survey: Survey, style: Reading['style']): Survey {
  return { ...survey, readings: survey.readings.filter((reading) => reading.style === style) };
}
