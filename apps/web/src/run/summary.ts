const SENTENCES = new Intl.Segmenter('en', { granularity: 'sentence' });

/** A summary's first sentence, which names the cause, and the rest. */
export function partsOf(summary: string): [lead: string, rest: string] {
  const lead = SENTENCES.segment(summary.replaceAll('\n', ' ')).containing(0)?.segment ?? summary;
  return [lead.trimEnd(), summary.slice(lead.length)];
}
