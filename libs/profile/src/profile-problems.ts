import { formatNumber, type Problem, type Profile, type TableDiff, type Unmeasured } from '#model';

/**
 * A table's diff, with what the right side's profile left out. A mistake in the config is its `error`, and leaves its
 * status and its counts as they are. A column that the pipeline dropped is no such mistake: the schema rules tell of it.
 */
export function withProfileProblems(
  diff: TableDiff,
  { segments, unmeasured = [] }: Profile,
  lostColumns: readonly string[] = [],
): TableDiff {
  const warnings: Problem[] = [];
  const errors: Problem[] = diff.error ? [diff.error] : [];
  const wasDropped = ({ column }: Unmeasured): boolean =>
    [...lostColumns, ...(diff.left?.columns ?? []).map(({ name }) => name)].some((name) => name === column);
  for (const problem of unmeasured) {
    const { code, message, column } = problem;
    if (wasDropped(problem)) {
      const lost = `The table no longer has the column "${column}", so its segments were not judged.`;
      warnings.push({ code: 'segments_unavailable', message: lost });
    } else (code === 'check_not_run' ? warnings : errors).push({ code, message });
  }
  const judged = segments?.items.filter(({ profile }) => profile.rows > 0).length ?? 0;
  if (segments && judged < segments.total) {
    const message = `The table has ${formatNumber(segments.total)} segments by ${segments.by.join(', ')}, and only the largest ${formatNumber(judged)} were judged. Raise "maxSegments", or choose columns with fewer values.`;
    warnings.push({ code: 'too_many_segments', message });
  }
  const error = errors[0] ? { code: errors[0].code, message: errors.map(({ message }) => message).join(' ') } : null;
  return { ...diff, warnings: [...diff.warnings, ...warnings], error };
}
