import { changesValues, type Proof, type Question } from '#model';
import { inputEffects } from './input-effects.js';
import { findJoinFaults } from '../joins/find-faults.js';
import { reasonOf } from '../sandbox/not-replayed.js';
import { Sandbox, type SandboxOptions } from '../sandbox/sandbox.js';
import { readEdit, replayEdit } from './prove-edit.js';
import { ReplayedNode } from './replayed-node.js';
import { RunTables } from './run-tables.js';
import { queryOf, type RunVersions } from './versions.js';

export interface Inquiry {
  run: RunVersions;
  name: string;
  question: Question;
  /** Its config or its steps changed, which a replay of its SQL does not show. */
  hasOtherEdit: boolean;
  /** Why nothing is to be replayed. */
  refusal?: string;
}

/** Answers what it can of a question about a node. It throws only when the signal is aborted. */
export async function prove(inquiry: Inquiry, options: SandboxOptions): Promise<Proof> {
  const { run, name, question, refusal } = inquiry;
  const proof: Proof = {};
  const reason = refusal ?? (await replayInto(proof, inquiry, options).catch(reasonOf));
  options.signal?.throwIfAborted();
  if (reason === undefined || !question.edit || proof.edit) return proof;
  return { ...proof, edit: await readEdit(run, name, reason).catch(() => ({ basis: 'none', reason }) as const) };
}

/** Each answer is kept as it comes, so a later failure does not take it back. Gives the first failure's reason. */
async function replayInto(proof: Proof, inquiry: Inquiry, options: SandboxOptions): Promise<string | undefined> {
  const { run, name, question, hasOtherEdit } = inquiry;
  // A node with no SQL needs no sandbox.
  queryOf(run, name, 'now');
  let failure: string | undefined;
  await Sandbox.with(options, async (sandbox) => {
    const node = new ReplayedNode(new RunTables(sandbox, run), name);
    const extent = await node.check('now');
    const failed = (error: unknown): undefined => {
      failure ??= reasonOf(error);
      return undefined;
    };
    if (question.edit) {
      const checked = hasOtherEdit ? node.check('baseline') : Promise.resolve();
      const edit = await checked.then(() => replayEdit(node, extent)).catch(failed);
      if (edit) proof.edit = edit;
    }
    // An input held at its baseline says nothing of a table that also depends on its own past.
    const isPure = !(await node.isIncremental());
    const inputs = isPure && question.inputs.length > 0 && (await inputEffects(node, question.inputs).catch(failed));
    if (inputs) proof.inputs = inputs;
    const effect = proof.edit?.basis === 'replay' ? proof.edit.effect : undefined;
    const asked = { edit: effect !== undefined && changesValues(effect), data: question.joins && isPure };
    const joins = (asked.edit || asked.data) && (await findJoinFaults(node, asked).catch(failed));
    if (joins) proof.joins = joins;
  });
  return failure;
}
