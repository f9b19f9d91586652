import type { Proof } from '#model';
import type { NodeReplay } from '../node-replay.js';
import { attempt } from '../attempt.js';

/** What each input's change did: the node's output against its SQL with that one input as it was. */
export async function inputEffects(replay: NodeReplay, inputs: readonly string[]): Promise<Proof['inputs']> {
  const effects: NonNullable<Proof['inputs']> = [];
  for (const node of inputs) {
    const held = replay.select('new', (input) => (input === node ? 'baseline' : 'now'));
    const effect = await attempt(
      replay,
      held.then((select) => replay.effectAgainst(select)),
    );
    if (effect) effects.push({ node, effect });
  }
  return effects;
}
