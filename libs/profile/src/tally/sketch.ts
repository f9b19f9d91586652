import type { Cell, SketchTally } from '#model';

/** The character of an empty register. */
const ZERO = 48;

/** Empty where there were no values. */
export function sketchOf(state: Cell | undefined): string {
  const registers = (state as { registers?: number[] | null } | null)?.registers ?? [];
  return String.fromCharCode(...registers.map((rank) => ZERO + rank));
}

/** Exactly the sketch that one scan of both sets of values gives. */
export function mergeSketches(one: string, other: string): string {
  if (one === '' || other === '') return one || other;
  return Array.from(one, (register, at) => (register > other.charAt(at) ? register : other.charAt(at))).join('');
}

/** Ertl, "New cardinality estimation algorithms for HyperLogLog sketches" (2017), as DuckDB uses. */
function estimateOf(sketch: string): number {
  const size = sketch.length;
  const ranks = Array.from(sketch, (register) => register.charCodeAt(0) - ZERO);
  const filled = ranks.filter((rank) => rank > 0);
  if (filled.length === 0) return 0;
  let empty = 1 - filled.length / size;
  let sigma = empty;
  for (let weight = 1; empty > 0; weight *= 2) sigma += (empty *= empty) * weight;
  return Math.round((size * size) / (2 * Math.LN2) / filled.reduce((sum, rank) => sum + 2 ** -rank, size * sigma));
}

/** An engine with no sketches gives its `estimate` instead. Such a tally cannot be added to, and is not stored. */
export type Estimated = SketchTally & { estimate?: number };

export const estimateIn = ({ estimate, sketch }: Estimated): number => estimate ?? estimateOf(sketch);
