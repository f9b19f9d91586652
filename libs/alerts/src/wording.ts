import { counted, type Alert, type Resolution } from '#model';

export const RESOLUTION_WORDS: Record<Resolution, string> = {
  mended: 'a later run no longer raises it',
  accepted: 'the change was accepted',
  adopted: 'the change has become the baseline, and was not seen to be mended',
  moved: 'it was traced to another incident',
  removed: 'the node left the pipeline',
};

export function findingLines({ findings, findingCount }: Alert, most = findings.length): string[] {
  const lines = findings.slice(0, most).map(({ severity, node, message }) => `${severity} · ${node}: ${message}`);
  const others = findingCount - lines.length;
  return others > 0 ? [...lines, `and ${counted(others, 'more finding')}`] : lines;
}

/** At most `most` UTF-16 units, with no character cut in two. */
export function clipped(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}
