import type { Lineage } from '#causes';
import { loadConfig, masksOf, type Config } from '#config';
import { Engine, type EngineOptions } from '#engine';
import {
  declaredBy,
  REPLAY_DEFAULTS,
  type Review,
  type ReviewedEdit,
  type ReviewedNode,
  type ReviewVerdict,
} from '#model';
import { changesAnything, reasonOf, Sandbox } from '#replay';
import { editOf, isOpaque, rowsEdit, type Edit } from './edits.js';
import { Judge, type Judged } from './judge.js';
import { pairNodes, type Pair } from './pairs.js';
import { readSides, type Change, type Side } from './sides.js';
import { Tables } from './tables.js';

export interface ReviewOptions extends EngineOptions {
  /** The config file. By default `driftline.yaml`, if there is one. */
  config?: string;
  /** Hears each node's name as its turn comes, and how many nodes are done. */
  onProgress?: (node: string, done: number, total: number) => void;
}

/** Says which edit of a change does what to the data. It reads the two sides, and writes nothing. */
export async function reviewChange(change: Change, options: ReviewOptions = {}): Promise<Review> {
  const { memoryLimit, signal, onProgress } = options;
  const loaded = await loadConfig(options.config);
  const sides = await readSides(change, loaded);
  const config = withMasksOf(sides, loaded);
  const graph = pairNodes(sides, config);
  const edits = new Map(graph.nodes.flatMap((pair) => editOf(pair) ?? []).map((edit) => [edit.node, edit]));
  const opaque = graph
    .inOrder()
    .filter((pair) => !edits.has(pair.name) && isOpaque(pair, graph.readersOf(pair).length > 0));
  const edited = (): Pair[] => graph.nodes.filter(({ name }) => edits.has(name));
  const { pipeline, startedAt } = sides[1].run;

  return Engine.with({ memoryLimit, signal, config }, async (engine) => {
    const wanted = withInputs(graph, withReaders(graph, [...edited(), ...opaque]), masksOf(config).length > 0);
    const tables = await Tables.open(engine, config, graph, (pair) => wanted.has(pair));
    for (const pair of opaque) {
      const isBelowEdit = graph.above(pair).some(({ name }) => edits.has(name));
      if (!isBelowEdit && (await tables.diff(pair)).status !== 'identical') edits.set(pair.name, rowsEdit(pair));
    }
    const reviewed = withReaders(graph, edited());
    const {
      enabled = true,
      maxRows = REPLAY_DEFAULTS.maxRows,
      runTimeout = REPLAY_DEFAULTS.runTimeoutMs,
    } = config.replays ?? {};

    const judgeAll = async (sandbox: Sandbox | string): Promise<Review> => {
      const judge = new Judge({ graph, tables, edits, maxRows, sandbox });
      const judged: Judged[] = [];
      for (const pair of graph.inOrder().filter((one) => reviewed.has(one))) {
        onProgress?.(pair.name, judged.length, reviewed.size);
        judged.push(await judge.judge(pair));
        signal?.throwIfAborted();
      }
      const nodes = judged.map(({ node }) => node);
      return {
        reportVersion: 1,
        status: worstOf(nodes.filter(({ hasTable }) => hasTable)),
        pipeline,
        edits: judged.flatMap((one) => {
          const edit = edits.get(one.node.name);
          return edit ? withVerdict(edit, one, judged) : [];
        }),
        nodes,
        inputs: judge.inputs,
        notes: [...new Set(sides.flatMap((side) => side.notes ?? []))],
      };
    };
    if (!enabled || reviewed.size === 0) return judgeAll('replays are turned off');
    const now = startedAt === undefined ? undefined : new Date(startedAt);
    let hasOpened = false;
    const inSandbox = (sandbox: Sandbox): Promise<Review> => {
      hasOpened = true;
      return judgeAll(sandbox);
    };
    return Sandbox.with({ memoryLimit, signal, now, budget: { timeMs: runTimeout, rows: maxRows } }, inSandbox).catch(
      (error: unknown) => {
        if (hasOpened) throw error;
        return judgeAll(reasonOf(error));
      },
    );
  });
}

/** A mask that either side declares holds, so a branch cannot show a column by dropping its mask. */
function withMasksOf(sides: Side[], config: Config): Config {
  const masks = sides.flatMap(({ run }) => run.nodes.flatMap((node) => declaredBy(node).mask));
  return { ...config, declaredMasks: [...new Set(masks.map((name) => name.toLowerCase()))] };
}

function withReaders(graph: Lineage<Pair>, pairs: Pair[]): Set<Pair> {
  const all = new Set(pairs);
  for (const pair of all) for (const reader of graph.readersOf(pair)) all.add(reader);
  return all;
}

/** Up to the nearest tables or, since a mask may come from any of them, up to the sources. */
function withInputs(graph: Lineage<Pair>, pairs: Set<Pair>, isMasked: boolean): Set<Pair> {
  const all = new Set(pairs);
  for (const pair of all) {
    const isPassed = isMasked || pairs.has(pair) || pair.standing.reference === undefined;
    if (isPassed) for (const input of graph.inputsOf(pair)) all.add(input);
  }
  return all;
}

const worstOf = (nodes: ReviewedNode[]): ReviewVerdict =>
  (['changed', 'unknown'] as const).find((verdict) => nodes.some((node) => node.verdict === verdict)) ?? 'unchanged';

/** An edit changes data if any table shows its part, and is cleared only once every table that it can reach is known. */
function withVerdict(edit: Edit, own: Judged, all: Judged[]): ReviewedEdit {
  const { proof, node } = own;
  const tables = all.filter((one) => one.node.hasTable);
  const isCause = tables.some((one) => one.node.causes.some((cause) => cause.edit === edit.node));
  const isOpen = tables.some((one) => one.node.verdict === 'unknown' && one.reaches.has(edit.node));
  const isOwnVerdict =
    node.hasTable &&
    (edit.kind === 'added' || edit.kind === 'removed' || (node.verdict === 'unknown' && own.reaches.size === 0));
  const replayed = proof?.basis === 'replay' && changesAnything(proof.effect) ? proof.effect : undefined;
  const verdict = isCause ? 'changed' : isOwnVerdict ? node.verdict : isOpen ? 'unknown' : 'unchanged';
  return {
    ...edit,
    lines: proof && proof.basis !== 'none' ? proof.lines : [],
    verdict,
    effect:
      verdict === 'unchanged' ? undefined : (node.causes.find((cause) => cause.edit === edit.node)?.effect ?? replayed),
  };
}
