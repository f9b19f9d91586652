import {
  changesValues,
  counted,
  effectClause,
  isRefactored,
  listed,
  LOGIC_WORDS,
  touchOf,
  type EditProof,
  type NodeDiff,
  type Touch,
} from '#model';
import { sqlAt, type SqlLine } from './edited-lines.js';
import { joinSentence } from './join-facts.js';

// What every view says of a node's proof. Names in it are the user's text, still to be escaped.

export const CLUE_LABELS = {
  proved: 'proved',
  cleared: 'ruled out',
  unproved: 'unproved',
  join: 'join',
  input: 'input',
  suspects: 'suspects',
  upstream: 'upstream',
};

/** One piece of evidence, in a sentence or two. */
export interface Clue {
  kind: keyof typeof CLUE_LABELS;
  text: string;
  /** The places in an edit, each with what it did. */
  places?: { sql: SqlLine[]; note: string }[];
}

const MAX_PLACES = 3;

/** What the node's edit did, and how that is known. */
export function editClues(node: NodeDiff): Clue[] {
  const edit = node.proof?.edit;
  if (!edit) return [];
  const subject = `The edit to the ${listed(node.logic.map(({ kind }) => LOGIC_WORDS[kind])) || 'logic'} of ${node.name}`;
  if (edit.basis !== 'replay') {
    const text = `${subject} was not replayed: ${edit.reason.replace(/\.$/, '')}.`;
    const touch = touchOf(node);
    if (edit.basis === 'none' || touch === 'unknown') return [{ kind: 'unproved', text }];
    if (!touch) return [{ kind: 'cleared', text: `${text} By its SQL, it can change no column and no row.` }];
    return [
      { kind: 'unproved', text: `${text} By its SQL, it can change ${touched(touch)}.`, places: placesOf(node, edit) },
    ];
  }
  const replayed = `${subject}, replayed on this run's inputs`;
  const leftOut = edit.leftOut.length > 0 ? ` Left out, as the clock or chance sets it: ${listed(edit.leftOut)}.` : '';
  if (isRefactored(node))
    return [
      { kind: 'cleared', text: `${replayed}: no effect on its ${counted(edit.effect.rowsWith, 'row')}.${leftOut}` },
    ];
  return [
    { kind: 'proved', text: `${replayed}, ${effectClause(edit.effect)}.${leftOut}`, places: placesOf(node, edit) },
  ];
}

const touched = ({ columns, rows }: Touch): string => (rows ? 'which rows there are' : `only ${listed(columns)}`);

function placesOf(node: NodeDiff, { lines }: Exclude<EditProof, { basis: 'none' }>): Clue['places'] {
  const places = lines.slice(0, MAX_PLACES).map((place) => {
    // The effect of an only line is that of the edit.
    const alone = lines.length > 1 && place.effect ? `, which alone ${effectClause(place.effect)}` : '';
    return {
      sql: sqlAt(node, place),
      note: `line ${place.line}${place.isCompiled ? ' of the compiled SQL' : ''} ${place.did}${alone}`,
    };
  });
  const more = lines.length - MAX_PLACES;
  return more > 0 ? [...places, { sql: [], note: `and ${counted(more, 'more line')}` }] : places;
}

/** The node's joins that the fault of `source` broke: by its own edit, or through an input among `culprits`. */
export function joinClues({ name, proof }: NodeDiff, source: string, culprits: ReadonlySet<string>): Clue[] {
  return (proof?.joins ?? [])
    .filter(({ by }) => (name === source ? by === name : by !== name && culprits.has(by)))
    .map((fault) => ({ kind: 'join', text: `In ${name}, ${joinSentence(fault)}.` }));
}

/**
 * What the change of each of `culprits` did to the node, and which inputs did nothing. What a sound input did is the
 * day's work, and is told only where the evidence leaves a doubt.
 */
export function inputClues({ name, proof }: NodeDiff, culprits: ReadonlySet<string>, isInDoubt: boolean): Clue[] {
  const inputs = proof?.inputs ?? [];
  if (!inputs.some(({ node }) => culprits.has(node))) return [];
  const effects = inputs
    .filter(({ node, effect }) => isInDoubt || culprits.has(node) || !changesValues(effect))
    .toSorted((a, b) => Number(culprits.has(b.node)) - Number(culprits.has(a.node)))
    .map(({ node, effect }) => `the new data of ${node} ${effectClause(effect)}`);
  return [{ kind: 'input', text: `In ${name}, replayed one input at a time, ${effects.join('; ')}.` }];
}
