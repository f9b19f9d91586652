import { diffLogic } from '#causes';
import type { Engine } from '#engine';
import { engineFor } from '#engines';
import type { SnapshottedNode, UnsavedNode } from '#history';
import { earlierSql } from '#ingest';
import { sqlOf } from '#logic';
import { formatNumber, hasNameInAnyCase, REPLAY_DEFAULTS, type Proof, type Question } from '#model';
import { notReplayed, prove, type NodeVersion } from '#replay';
import type { Context } from '../context.js';
import { maskedIn, maskOf } from '../masks/mask-node.js';
import { openRows } from '../steps/compare-snapshots.js';

interface Records {
  after: UnsavedNode;
  before: UnsavedNode | null;
}

type Run = ReadonlyMap<string, Records>;

/** How long the replays of each run have taken in this process. */
const spentMs = new WeakMap<object, number>();

/** Replays a node to answer a verdict's question. It throws only when the context is aborted. */
export async function proveNode(
  engine: Engine,
  context: Context,
  { name, question, run }: { name: string; question: Question; run: Run },
): Promise<Proof> {
  const { enabled = true, maxRows = REPLAY_DEFAULTS.maxRows, ...times } = context.config.replays ?? {};
  const { timeout = REPLAY_DEFAULTS.timeoutMs, runTimeout = REPLAY_DEFAULTS.runTimeoutMs } = times;
  const { after, before } = run.get(name) ?? {};
  const edits = after && before ? diffLogic(before.node, after.node) : [];
  const spent = spentMs.get(run) ?? 0;
  const inquiry = {
    run: new Map([...run].map(([node, records]) => [node, versionsOf(context, records, run, maxRows)])),
    name,
    question,
    hasOtherEdit: edits.some(({ kind }) => kind !== 'sql') || mayLackSteps(before),
    refusal: !enabled
      ? 'replays are turned off'
      : spent >= runTimeout
        ? "the run's replays are out of time"
        : undefined,
  };
  const began = performance.now();
  const proof = await prove(inquiry, {
    signal: engine.signal ?? context.signal,
    memoryLimit: context.memoryLimit,
    budget: { timeMs: Math.min(timeout, runTimeout - spent), rows: maxRows },
    now: after && new Date(after.startedAt),
  });
  spentMs.set(run, spent + performance.now() - began);
  return proof;
}

/** Its SQL is only some of its steps, so a replay of it counts only if it gives the table that it wrote. */
const mayLackSteps = (record: UnsavedNode | null | undefined): boolean =>
  Boolean(record?.node.transformations?.length) && record?.node.executedSql === undefined;

function versionsOf(
  context: Context,
  { after, before }: Records,
  run: Run,
  maxRows: number,
): { now: NodeVersion; baseline?: NodeVersion } {
  const versionOf = (record: UnsavedNode, sql: string | undefined, table = record): NodeVersion => {
    const { key, exclude, rtol, atol, decimals, tolerance } = record.settings;
    const mask = masksOf(context, record, run);
    return {
      node: record.node,
      sql,
      options: { key, exclude, rtol, atol, decimals, tolerance, mask },
      rows: table.snapshot ? rowsOf(context, table, maxRows) : undefined,
    };
  };
  // A node that did not run has left its table as it was.
  const standing = after.node.status !== 'success' && before ? before : after;
  return {
    now: versionOf(after, sqlOf(after.node), standing),
    baseline: before ? versionOf(before, earlierSql(before.node, after.node) ?? sqlOf(before.node)) : undefined,
  };
}

/** A node with no snapshot has no profile to say what it masks, so it masks what comes from its inputs' masked columns. */
function masksOf(context: Context, record: UnsavedNode, run: Run, known = new Map<string, string[]>()): string[] {
  const own = [...maskedIn(record), ...maskOf(context.config, record)];
  known.set(record.name, own);
  if (record.snapshot) return own;
  const inputs = (record.node.dependsOn ?? []).flatMap((name) => run.get(name)?.after ?? []);
  const above = inputs.flatMap((input) => known.get(input.name) ?? masksOf(context, input, run, known));
  const derived = (record.lineage?.columns ?? []).filter(({ from }) =>
    from.some(({ column }) => hasNameInAnyCase(above, column)),
  );
  const masks = [...new Set([...own, ...above, ...derived.map(({ name }) => name)])];
  known.set(record.name, masks);
  return masks;
}

function rowsOf({ history }: Context, record: SnapshottedNode, maxRows: number): NodeVersion['rows'] {
  const { name, snapshot, settings, pin } = record;
  const { rows, side } = snapshot;
  const chosen = engineFor(settings);
  return {
    columns: side.columns.map((column) => column.name),
    stamp: JSON.stringify(rows.kept === 'copied' ? rows.files.map(({ path, hash }) => [path, hash]) : pin),
    async open(engine) {
      if (!chosen.isLocal) throw notReplayed(`${name} is read by ${chosen.title}`);
      if (side.rows > maxRows) throw notReplayed(`${name} has more than ${formatNumber(maxRows)} rows`);
      const table = await openRows(engine, history, record, pin);
      if ('code' in table) throw notReplayed(`the rows of ${name} are not kept`);
      return table;
    },
  };
}
