import { insertDeclaredMasks } from '#history';
import { declaredBy, type Run } from '#model';
import type { Context } from '../context.js';
import { withDeclaredMasks } from '../masks/declared-masks.js';
import { maskHistory } from '../masks/mask-history.js';

/** Keeps the masks that a run declares for good, clears their values from the history, and gives a context with them. */
export async function takeMasks(given: Context, { pipeline, nodes }: Run): Promise<Context> {
  const context = await withDeclaredMasks(given);
  const { history, config, signal } = context;
  const known = new Set(config.declaredMasks);
  const added = nodes
    .flatMap((node) => declaredBy(node).mask.map((name) => ({ name: name.toLowerCase(), pipeline, node: node.name })))
    .filter(({ name }) => !known.has(name));
  if (added.length === 0) return context;
  await history.write((db) => insertDeclaredMasks(db, added));
  await maskHistory(history, config, signal);
  return withDeclaredMasks(given);
}
