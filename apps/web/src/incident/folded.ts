import { counted, type TimelineEntry } from '#model';

const VERBS: Partial<Record<TimelineEntry['kind'], string>> = {
  opened: 'opened',
  worse: 'got worse',
  resolved: 'closed',
};

/** Tells in one entry what happened to several findings at one moment. Its `parts` are what it stands for. */
export function folded(entries: TimelineEntry[]): (TimelineEntry & { parts: string[] })[] {
  const groups = new Map<string, [TimelineEntry, ...TimelineEntry[]]>();
  for (const [index, entry] of entries.entries()) {
    const key = JSON.stringify(VERBS[entry.kind] ? [entry.kind, entry.at, entry.pipeline] : index);
    groups.set(key, [...(groups.get(key) ?? []), entry]);
  }
  return [...groups.values()].map((group) => {
    const [first] = group;
    if (group.length === 1) return { ...first, parts: [] };
    const gravest = group.find(({ severity }) => severity === 'fail') ?? first;
    const text = `${counted(group.length, 'finding')} ${VERBS[first.kind]}`;
    return { ...gravest, text, parts: group.map((entry) => entry.text) };
  });
}
