import type { Manifest } from './artefacts.js';

/** For each node that exposures depend on, their labels. */
export function exposuresByNode({ exposures }: Manifest): Map<string, string[]> {
  const labels = new Map<string, string[]>();
  for (const { name, label, depends_on } of Object.values(exposures)) {
    // A label is free text, and has to pass for a name.
    const shown = Array.from((label ?? '').replaceAll(/[\s\p{Cc}\p{Cs}]+/gu, ' ').trim() || name)
      .slice(0, 200)
      .join('');
    for (const id of depends_on?.nodes ?? []) labels.set(id, [...new Set([...(labels.get(id) ?? []), shown])].sort());
  }
  return labels;
}
