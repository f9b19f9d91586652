import {
  effectClause,
  listed,
  type EditProof,
  type Effect,
  type Review,
  type ReviewedNode,
  type TableDiff,
} from '#model';
import { changesAnything, reasonOf } from '#replay';
import { sourceOf } from '#sources';
import { splitByLineage } from './by-lineage.js';
import { editsIdlePart, hasOtherEdit, type Edit } from './edits.js';
import type { Pair } from './pairs.js';
import {
  covers,
  effectOf,
  EVERYTHING,
  isSomething,
  NOTHING,
  passedOn,
  reachOf,
  united,
  within,
  type Reach,
} from './reach.js';
import { Replays, type Stage } from './replays.js';
import { isInput } from './sides.js';
import { isShared } from './tables.js';

/** By the name of the edited node. No entry is empty. */
type Reaches = Map<string, Reach>;

/** What is known of a node before its verdict. */
interface Case {
  pair: Pair;
  isBuilt: boolean;
  table: TableDiff | null;
  /** What each edit can change in it. */
  reaches: Reaches;
  /** What the differences of the two sides' inputs can. */
  drift: Reach;
  proof?: EditProof;
}

type Finding = Pick<ReviewedNode, 'verdict' | 'basis'> & Partial<ReviewedNode>;

/** A node's verdict, and what it hands down to its readers. */
export interface Judged {
  node: ReviewedNode;
  proof?: EditProof;
  reaches: Reaches;
}

const WAS_NOT_BUILT = 'it was not built';

/** Judges the edited nodes and those below them. Each node must come after its inputs. */
export class Judge {
  readonly inputs: Review['inputs'] = [];
  private readonly replays: Replays;
  private readonly judged = new Map<Pair, Judged>();
  private readonly drifts = new Map<Pair, Reach>();

  constructor(private readonly stage: Stage) {
    this.replays = new Replays(stage);
  }

  async judge(pair: Pair): Promise<Judged> {
    const { tables, graph } = this.stage;
    const known = await this.caseOf(pair);
    const { isBuilt, table, proof } = known;
    const found = this.doubted(known, await this.find(known));
    const node: ReviewedNode = {
      name: pair.name,
      isBuilt,
      hasTable: !isStep(pair) || graph.readersOf(pair).length === 0,
      causes: [],
      inputsDiffer: found.apart !== undefined,
      clock: tables.traitsOf(pair).clock,
      exposures: pair.latest.node.exposures ?? [],
      table,
      ...found,
    };
    const judged = { node, proof, reaches: this.handedDown(known, node) };
    this.judged.set(pair, judged);
    if (judged.reaches.size > 0) this.replays.affected.add(pair);
    const isCounted = table !== null && node.verdict !== 'unknown' && pair.base && pair.branch;
    this.drifts.set(
      pair,
      node.apart ? reachOf(node.apart) : node.inputsDiffer ? EVERYTHING : isCounted ? NOTHING : known.drift,
    );
    return judged;
  }

  private async caseOf(pair: Pair): Promise<Case> {
    const { graph, tables, edits } = this.stage;
    const { lineages } = tables.traitsOf(pair);
    const edit = edits.get(pair.name);
    const reaches: Reaches = new Map();
    const add = (by: string, reach: Reach): void => {
      if (isSomething(reach)) reaches.set(by, united([reaches.get(by) ?? NOTHING, reach]));
    };
    // An earlier command may have loaded a seed.
    let isBuilt = pair.branch?.node.status === 'success' || (edit?.kind === 'rows' && pair.standing === pair.branch);
    for (const input of graph.inputsOf(pair)) {
      const above = this.judged.get(input);
      for (const [by, reach] of above?.reaches ?? []) add(by, passedOn(reach, input.name, lineages));
      if (above && above.reaches.size > 0 && !above.node.isBuilt) isBuilt = false;
    }
    const proof = edit?.kind === 'edited' ? await this.proofOf(pair, edit, isBuilt) : undefined;
    if (proof) add(pair.name, ownReach(pair, proof));
    if (edit?.kind === 'rows') add(pair.name, EVERYTHING);
    const table = (isBuilt || !pair.branch) && !isStep(pair) ? await tables.diff(pair) : null;
    return { pair, isBuilt, table, reaches, proof, drift: await this.driftInto(pair) };
  }

  private async proofOf(pair: Pair, edit: Edit, isBuilt: boolean): Promise<EditProof> {
    if (pair.branch?.node.status === 'failed') return this.replays.read(pair, 'it failed');
    const proof = await this.replays.ofEdit(pair, isBuilt);
    const isByTarget = pair.latest.definition?.readsTarget && edit.macros.length === 0 && proof.basis !== 'none';
    return isByTarget && proof.lines.some(({ isCompiled }) => isCompiled)
      ? { basis: 'none', reason: BY_TARGET }
      : proof;
  }

  private async driftInto(pair: Pair): Promise<Reach> {
    const { graph, tables } = this.stage;
    const drifts = [];
    for (const input of graph.inputsOf(pair)) {
      if (!this.drifts.has(input)) {
        // A cycle ends here.
        this.drifts.set(input, NOTHING);
        this.drifts.set(input, await this.driftOf(input));
      }
      drifts.push(passedOn(this.drifts.get(input) ?? NOTHING, input.name, tables.traitsOf(pair).lineages));
    }
    return united(drifts);
  }

  /** How the two sides differ in a node that no edit is above. */
  private async driftOf(input: Pair): Promise<Reach> {
    if (input.standing.reference === undefined) return this.driftInto(input);
    if (!input.base || input.standing === input.base || isShared(input)) return NOTHING;
    const diff = await this.stage.tables.diff(input);
    if (!isCompared(diff)) return EVERYTHING;
    const difference = effectOf(diff);
    if (changesAnything(difference)) this.inputs.push({ name: input.name, difference });
    return reachOf(difference);
  }

  private async find(known: Case): Promise<Finding> {
    const { pair, table, reaches, proof } = known;
    if (pair.branch?.node.status === 'failed')
      return { verdict: 'unknown', basis: 'diff', reason: 'it failed to build' };
    if (!pair.base || !pair.branch) return oneSided(known);
    const isOwn = [...reaches.keys()].every((by) => by === pair.name);
    if (reaches.size === 0) {
      const apart = table && isCompared(table) ? effectOf(table) : undefined;
      const basis = proof?.basis === 'replay' ? 'replay' : 'lineage';
      return { verdict: 'unchanged', basis, ...(apart && changesAnything(apart) && { apart }) };
    }
    if (isOwn && proof && proof.basis !== 'replay') return this.byDiff(known, proof.reason);
    if (isOwn && !proof) return this.byDiff(known, undefined);
    if (proof?.basis === 'none' && proof.reason === BY_TARGET) return this.byDiff(known, BY_TARGET);
    try {
      const effect =
        isOwn && proof?.basis === 'replay' ? proof.effect : await this.replayed(known, this.stage.edits.keys());
      const found = { basis: 'replay', ...(await this.setApart(known, effect)) } as const;
      if (!changesAnything(effect)) return { ...found, verdict: 'unchanged' };
      return { ...found, verdict: 'changed', effect, causes: await this.causesOf(known, effect) };
    } catch (error) {
      return this.byDiff(known, reasonOf(error));
    }
  }

  /** The replay's clock stands still, but chance does not, so such a column counts only where an edit leads into it. */
  private replayed({ pair, reaches }: Case, undone: Iterable<string>): Promise<Effect> {
    const named = { ...united(reaches.values()), rows: false };
    const leftOut = this.stage.tables.traitsOf(pair).clock.filter((name) => !covers(named, name));
    return this.replays.ofEdits(pair, undone, leftOut);
  }

  /** An edit's part is what undoing it alone would change. Where that does not run, its part is what it can reach. */
  private async causesOf(known: Case, whole: Effect): Promise<ReviewedNode['causes']> {
    const { pair, reaches, proof } = known;
    if (reaches.size === 1) return [...reaches.keys()].map((edit) => ({ edit, effect: whole }));
    const causes = [];
    for (const [edit, reach] of reaches) {
      const effect =
        edit === pair.name && proof?.basis === 'replay'
          ? proof.effect
          : await this.replayed(known, [edit]).catch(() => within(whole, reach));
      if (changesAnything(effect)) causes.push({ edit, effect });
    }
    // Of two edits that drop the same rows, neither is needed.
    return causes.length > 0 ? causes : sharedOut(whole, reaches, (reach) => reach);
  }

  private async setApart({ pair, table, drift }: Case, effect: Effect): Promise<Partial<ReviewedNode>> {
    if (!table || !isCompared(table) || isShared(pair)) return {};
    const apart = await this.replays.ofInputs(pair).catch(() => undefined);
    if (apart) return changesAnything(apart) ? { apart } : {};
    return {
      inputsDiffer: isSomething(drift) || table.right?.rows !== (table.left?.rows ?? 0) + effect.added - effect.removed,
    };
  }

  private byDiff({ pair, isBuilt, table, reaches, drift }: Case, reason: string | undefined): Finding {
    const unknown = (why: string): Finding => ({ verdict: 'unknown', basis: 'diff', reason: why });
    const unreplayed = reason === undefined ? '' : `, and it could not be replayed: ${reason}`;
    if (!isBuilt)
      return unknown(
        (pair.branch?.node.status === 'success' ? 'it was built without an edit above it' : WAS_NOT_BUILT) + unreplayed,
      );
    if (!table) return unknown(`it has no table${unreplayed}`);
    if (!isCompared(table)) return unknown(troubleOf(table));
    if (isShared(pair)) return unknown(`both sides name the same table${unreplayed}`);

    const edited = united(reaches.values());
    const live = this.readersOfLiveInput(pair);
    // More rows in an input show as more rows in a reader, but only as other values in a summary of them.
    const isBlurred = reason === BY_TARGET || live.some(({ latest }) => SUMMARY.test(latest.sql ?? ''));
    const split = splitByLineage(table, edited, isBlurred ? EVERYTHING : drift, live.length > 0);
    const { effect, mixed } = split;
    const inputsDiffer = changesAnything(mixed) || changesAnything(split.apart);
    const found = {
      basis: 'diff',
      reason,
      inputsDiffer,
      ...(inputsDiffer && !changesAnything(mixed) && { apart: split.apart }),
    } as const;
    if (changesAnything(effect))
      return { ...found, verdict: 'changed', effect, causes: sharedOut(effect, reaches, split.shown) };
    if (changesAnything(mixed)) {
      return {
        ...found,
        ...unknown(`either an edit or a difference of the inputs ${effectClause(mixed)}${unreplayed}`),
      };
    }
    const timed = this.stage.tables.traitsOf(pair).clock.filter((name) => covers({ ...edited, rows: false }, name));
    if (timed.length > 0) return unknown(`an edit leads into ${listed(timed)}, which every build changes${unreplayed}`);
    return { ...found, verdict: 'unchanged' };
  }

  /** The node and the views above it, if they read a database's table that both sides share, and that may have grown. */
  private readersOfLiveInput(pair: Pair): Pair[] {
    const { graph, tables } = this.stage;
    const isView = ({ base }: Pair): boolean =>
      base?.node.config?.['materialized'] === 'view' || base?.reference === undefined;
    if (isView(pair)) return [];
    const above = graph.above(pair, (_, reader) => reader === pair || isView(reader));
    const isLive = above.some((input) => {
      const table = tables.tableOf(input.base);
      return isInput(input.latest.node) && isShared(input) && table && sourceOf(table.pin).rowsIn === 'database';
    });
    return isLive ? [pair, ...above.filter(isView)] : [];
  }

  /** Rows that are the same do not clear an edit which they cannot show. */
  private doubted({ pair, table, proof }: Case, found: Finding): Finding {
    if (found.verdict !== 'unchanged') return found;
    const unknown = (reason: string): Finding => ({ ...found, verdict: 'unknown', reason });
    if (proof && editsIdlePart(pair))
      return unknown('the branch built it in full, so the edit to its incremental builds did not run');
    if (this.stage.edits.get(pair.name)?.kind === 'rows' && pair.branch?.node.status !== 'success')
      return unknown(WAS_NOT_BUILT);
    // A replay has DuckDB's types, in which two of the database's may be one.
    const retyped =
      proof &&
      table &&
      found.apart?.retypedColumns?.length &&
      this.inputs.every(({ difference }) => !difference.retypedColumns);
    if (!retyped || !found.apart) return found;
    const { retypedColumns, ...apart } = found.apart;
    const effect = { ...within(apart, NOTHING), retypedColumns };
    const rest = changesAnything(apart) ? apart : undefined;
    return { verdict: 'changed', basis: 'diff', effect, causes: [{ edit: pair.name, effect }], apart: rest };
  }

  private handedDown({ pair, reaches, proof }: Case, node: ReviewedNode): Reaches {
    if (!pair.branch) return new Map();
    if (node.verdict === 'unknown' || !pair.base) return reaches;
    // What this node's settings overlook may still show in a reader.
    const { options, clock, lineages } = this.stage.tables.traitsOf(pair);
    const { exclude = [], tolerance = {}, rtol, atol, decimals } = options;
    const all = lineages.flatMap((lineage) => lineage?.columns.map(({ name }) => name) ?? []);
    const isLoose = [rtol, atol, decimals].some((setting) => setting !== undefined);
    const overlooked = (isLoose ? all : [...exclude, ...Object.keys(tolerance)]).filter(
      (name) => !clock.includes(name),
    );
    const suspects = new Map(reaches);
    if (proof?.basis === 'replay') suspects.set(pair.name, EVERYTHING);
    const handed = [...suspects].map(([edit, reach]): [string, Reach] => {
      const shown = node.causes.filter((cause) => cause.edit === edit).map(({ effect }) => reachOf(effect));
      const isMixed = node.basis === 'diff' && node.inputsDiffer && !node.apart;
      return [
        edit,
        united([
          ...shown,
          isMixed ? reach : { columns: overlooked.filter((name) => covers(reach, name)), rows: false },
        ]),
      ];
    });
    return new Map(handed.filter(([, reach]) => isSomething(reach)));
  }
}

const SUMMARY = /\bgroup\s+by\b|\bover\b|\b(?:count|sum|avg|min|max|\w+_agg)\s*\(/i;

const BY_TARGET = 'the two targets compile it differently';

function ownReach(pair: Pair, proof: EditProof): Reach {
  if (proof.basis === 'replay') return reachOf(proof.effect);
  return proof.basis === 'columns' && !hasOtherEdit(pair) ? proof.touches : EVERYTHING;
}

/** A new table, or one that the branch no longer makes. */
function oneSided({ pair, table, isBuilt }: Case): Finding {
  if (pair.branch && !isBuilt) return { verdict: 'unknown', basis: 'diff', reason: WAS_NOT_BUILT };
  if (!table) return { verdict: 'unchanged', basis: 'lineage' };
  if (table.status === 'error') return { verdict: 'changed', basis: 'diff' };
  const effect = effectOf(table);
  return { verdict: 'changed', basis: 'diff', effect, causes: [{ edit: pair.name, effect }] };
}

function sharedOut(whole: Effect, reaches: Reaches, shown: (reach: Reach) => Reach): ReviewedNode['causes'] {
  return [...reaches]
    .map(([edit, reach]) => ({ edit, effect: within(whole, shown(reach)) }))
    .filter(({ effect }) => changesAnything(effect));
}

/** A node that has no table on one side, such as an ephemeral model. */
const isStep = ({ base, branch }: Pair): boolean =>
  [base, branch].some((version) => version && version.reference === undefined && version.node.relation === undefined);

const isCompared = ({ status }: TableDiff): boolean => status === 'identical' || status === 'different';

const troubleOf = ({ error, skippedReason }: TableDiff): string =>
  `its tables could not be compared: ${(error?.message ?? skippedReason ?? '').replace(/\.$/, '')}`;
