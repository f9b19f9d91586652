/** The one row of a result. Any other number is a bug. */
export function only<T>(rows: readonly T[]): T {
  const [row] = rows;
  if (row === undefined || rows.length > 1) throw new Error(`There are ${rows.length} results in place of one.`);
  return row;
}

/** Each thing that was asked about, with its answer. A missing answer is a bug. */
export function zip<A, B>(asked: readonly A[], answers: readonly B[]): [A, B][] {
  return asked.map((one, index) => {
    const answer = answers[index];
    if (answer === undefined) throw new Error(`There are ${answers.length} results in place of ${asked.length}.`);
    return [one, answer];
  });
}
