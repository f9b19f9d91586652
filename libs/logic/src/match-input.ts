import type { SqlInput } from './node-sql.js';
import { folded } from './tree.js';
import { unquoted } from './words.js';

export interface Match {
  input: SqlInput;
  /** The parts of the name that say more than is known of the input, as `raw` does in `raw.orders` for `orders`. */
  unconfirmed: string[];
}

/** The input that a table's name or a file's path stands for. Undefined if none does, or several do equally well. */
export function matchInput(parts: readonly string[], inputs: readonly SqlInput[]): Match | undefined {
  const name = parts.map(folded);
  const path = segmentsOf(parts.at(-1) ?? '');
  // A relation that the name did not match rules its input out: `mart.orders` is not the source `raw.orders`.
  const byName = (input: SqlInput): boolean => name.length === 1 || relationOf(input).length < 2;
  const ways: [string[], (input: SqlInput) => string[][]][] = [
    [name, (input) => [relationOf(input)]],
    [[name.join('.')], ({ node }) => [[folded(node)]]],
    [name, (input) => (byName(input) ? [nodeNameOf(input)] : [])],
    [path, (input) => (/[/\\.]/.test(parts.at(-1) ?? '') ? pathsOf(input) : [])],
    [name, (input) => (byName(input) ? pathsOf(input).flatMap(namesAt) : [])],
  ];
  for (const [wanted, knownOf] of ways) {
    const matches = inputs.flatMap((input) =>
      knownOf(input)
        .filter((known) => endAlike(known, wanted))
        .map((known) => ({ input, unconfirmed: wanted.slice(0, -known.length) })),
    );
    const fewest = Math.min(...matches.map(({ unconfirmed }) => unconfirmed.length));
    const [best, ...others] = matches.filter(({ unconfirmed }) => unconfirmed.length === fewest);
    if (best) return others.every(({ input }) => input.node === best.input.node) ? best : undefined;
  }
  return undefined;
}

/** Whether one is the end of the other. */
export function endAlike(a: readonly string[], b: readonly string[]): boolean {
  const length = Math.min(a.length, b.length);
  return length > 0 && a.slice(-length).every((part, index) => part === b.at(index - length));
}

/** OpenLineage puts a namespace first, as in `postgres://host:5432/shop.public.orders`. */
function relationOf({ relation }: SqlInput): string[] {
  if (relation === undefined || /'|^(file|s3a?|gs|abfss?|hdfs|dbfs):/.test(relation)) return [];
  const name = /["`]/.test(relation) ? relation : relation.replace(/^.*[/:]/, '');
  return (name.match(/(?:"[^"]*")+|\[[^\]]*\]|[^.`]+/g) ?? []).map((part) => folded(unquoted(part)));
}

/** dbt's are `model.project.name`, with `.v2` for a version, and `source.project.source.name`. */
function nodeNameOf({ node }: SqlInput): string[] {
  const name = folded(node).replace(/^.*[/:]/, '');
  const own = /^(?:model|seed|snapshot|source\.[^.]+)\.[^.]+\.(.+)$/.exec(name)?.[1];
  return own === undefined ? name.split('.') : [own.replace(/\.(v\w+)$/, '_$1')];
}

/** dbt-duckdb's relation for an external table is a quoted path, or a call that reads one. */
function pathsOf({ relation, table, node }: SqlInput): string[][] {
  const external = relation && (/'([^']*)'/.exec(relation)?.[1] ?? (relation.includes('/') ? relation : undefined));
  return [table, external, node.includes('/') && node].flatMap((path) => (path ? [segmentsOf(path)] : []));
}

/** Up to the first wildcard. */
function segmentsOf(path: string): string[] {
  const segments = path
    .replace(/^file:|@v?\d+$/g, '')
    .split(/[/\\]/)
    .filter((segment) => !/^\.{0,2}$/.test(segment));
  const wildcard = segments.findIndex((segment) => segment.includes('*'));
  return wildcard > 0 ? segments.slice(0, wildcard) : segments;
}

/** A file's name without its extension, or the table after a database's `#`. */
function namesAt(segments: string[]): string[][] {
  const last = folded(segments.at(-1) ?? '');
  return [last.includes('#') ? last.replace(/^.*#/, '').split('.') : [last.replace(/\..*/, '')]];
}
