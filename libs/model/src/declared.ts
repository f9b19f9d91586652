import { z } from 'zod';
import { DriftlineError, messageOf } from './error.js';
import { Rules, type RuleLevel } from './rules.js';
import { listOf, Name, type RunNode } from './run.js';
import { section } from './setting.js';
import { parseInput } from './validation.js';

/** What a run's description says of how to check one of its nodes. */
export interface Declared {
  key?: string[];
  exclude?: string[];
  time?: string;
  mask: string[];
  /** The most general first. */
  levels: RuleLevel[];
  /** Why it cannot be understood. Only its masks are then known, as far as they are legible. */
  mistake?: string;
}

/** The fields of a node that only say how to check it. They are no part of its logic, nor of its run's identity. */
export function declarationsOf({ exclude, time, rules, mask, meta }: Partial<RunNode>): Partial<RunNode> {
  return { exclude, time, rules, mask, meta };
}

const Flag = z.boolean().nullish();
const Own = z.object({
  key: listOf(z.string()).nullish(),
  exclude: listOf(z.string()).nullish(),
  time: z.string().min(1).nullish(),
  mask: listOf(Name).nullish(),
  rules: Rules.nullish(),
});
const Column = z.strictObject({ key: Flag, exclude: Flag, time: Flag, mask: Flag, rules: Rules.nullish() });
const Meta = z.strictObject({ ...Own.shape, columns: z.record(Name, section(Column)).nullish() });
/** Nested as the user wrote it, so that a complaint gives the right path. */
const Written = Own.extend({ meta: z.object({ driftline: Meta.optional() }) });

const known = new WeakMap<RunNode, Declared>();

/** `meta` wins over the node's own fields, since dbt's `key` there is only inferred. Masks add up. */
export function declaredBy(node: RunNode): Declared {
  if (Object.values(declarationsOf(node)).every((field) => field === undefined))
    return { key: node.key, mask: [], levels: [] };
  const declared = known.get(node) ?? read(node);
  known.set(node, declared);
  return declared;
}

function read(node: RunNode): Declared {
  const mask = legibleMasks(node);
  try {
    const { meta, ...own } = parseInput(
      Written,
      { ...node, meta: { driftline: node.meta } },
      ({ message }) => new DriftlineError('invalid_settings', message),
    );
    const { driftline = {} } = meta;
    const columns = Object.entries(driftline.columns ?? {});
    const named = (setting: 'key' | 'exclude' | 'time'): string[] | undefined => {
      const flagged = columns.flatMap(([name, column]) => (column[setting] ? name : []));
      const names = [driftline[setting] ?? [], flagged].flat();
      return names.length > 0 || driftline[setting] ? [...new Set(names)] : undefined;
    };
    const [time = own.time ?? undefined, second] = named('time') ?? [];
    if (second !== undefined)
      throw new DriftlineError('invalid_settings', `meta.driftline makes both "${time}" and "${second}" the time.`);
    const levels = [
      { path: `run.nodes.${node.name}.rules`, rules: own.rules },
      { path: 'meta.driftline.rules', rules: driftline.rules },
      ...columns.map(([column, { rules }]) => ({ path: `meta.driftline.columns.${column}.rules`, rules, column })),
    ].flatMap(({ rules, ...level }) => (rules ? { ...level, rules } : []));
    return { key: named('key') ?? node.key, exclude: named('exclude') ?? own.exclude ?? undefined, time, mask, levels };
  } catch (error) {
    if (!(error instanceof DriftlineError)) throw error;
    return { key: node.key, mask, levels: [], mistake: messageOf(error) };
  }
}

/** A mistake elsewhere in the settings must not show what they meant to hide. */
function legibleMasks({ mask, meta }: RunNode): string[] {
  const written: { mask?: unknown; columns?: unknown } = Object(meta);
  const columns = Object.entries(Object(written.columns)).filter(([, column]) => Object(column).mask);
  const names = [mask, written.mask, columns.map(([name]) => name)].flat();
  return [...new Set(names.flatMap((name) => Name.safeParse(name).data ?? []))];
}
