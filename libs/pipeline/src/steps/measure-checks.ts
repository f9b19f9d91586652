import { stringify } from 'safe-stable-stringify';
import { pipelineConfigOf, type Config } from '#config';
import { aggregateTable } from '#engines';
import { findOrphans } from '#profile';
import type { Engine } from '#engine';
import type { UnsavedNode } from '#history';
import { DriftlineError, maskedColumns, problemOf, sidesOfCheck, suggestion } from '#model';
import type { CheckConfig, CheckResult, Total, Unmeasured } from '#model';
import type { Table } from '#sources';
import type { Context } from '../context.js';
import { openKept } from './kept-rows.js';
import { maskOf } from '../masks/mask-node.js';

/** The node with the results of its checks. One that cannot run is listed in the profile's `unmeasured`. */
export async function measureChecks(
  engine: Engine,
  context: Context,
  record: UnsavedNode,
  run: readonly UnsavedNode[],
): Promise<UnsavedNode> {
  const checks = checksOn(context.config, record, run);
  if (record.snapshot === null || checks.length === 0) return record;
  const { snapshot, pipeline } = record;
  const results: [string, CheckResult][] = [];
  const unmeasured: Unmeasured[] = [...(snapshot.profile.unmeasured ?? [])];
  for (const [name, check] of checks) {
    const setting = `checks.${name}`;
    try {
      requireNodes(setting, check, run);
      results.push([name, await measure(engine, context, setting, check, run)]);
    } catch (error) {
      engine.signal?.throwIfAborted();
      const { code, message } = problemOf(error);
      const place = context.config.placeOf(['pipelines', pipeline, 'checks', name]);
      const named = message.startsWith(`"${setting}`) ? message : `"${setting}" could not run. ${message}`;
      unmeasured.push({ setting, code, message: `${place}: ${named}` });
    }
  }
  const profile = { ...snapshot.profile, checks: Object.fromEntries(results), unmeasured };
  return { ...record, snapshot: { ...snapshot, profile } };
}

/** The checks that a node's report tells of. Where the run lacks a check's own node, another one tells of that. */
export function checksOn(config: Config, record: UnsavedNode, run: readonly UnsavedNode[]): [string, CheckConfig][] {
  if (record.snapshot === null) return [];
  return Object.entries(pipelineConfigOf(config, record.pipeline)?.checks ?? {}).filter(([, check]) => {
    const named = sidesOfCheck(check).flatMap(({ node }) => run.filter(({ name }) => name === node));
    const teller = named.length < 2 || named.some(lacksTable) ? [...named, ...run] : named;
    return teller.find(({ snapshot }) => snapshot)?.name === record.name;
  });
}

/** Equal for two checks that measure the same thing. */
export function identityOf(check: CheckConfig): string {
  return stringify(check.kind === 'totals' ? [check.left, check.right] : [check.child, check.parent]);
}

const lacksTable = ({ node }: UnsavedNode): boolean => node.status === 'success' && node.table === undefined;

function requireNodes(setting: string, check: CheckConfig, run: readonly UnsavedNode[]): void {
  const names = run.map(({ name }) => name);
  const unknown = sidesOfCheck(check).find(({ node }) => !names.includes(node));
  if (unknown === undefined) return;
  const { side, node } = unknown;
  const message = `"${setting}.${side}" names "${node}", which is no node of this run.${suggestion(node, names)}`;
  throw new DriftlineError('node_not_found', message);
}

const REASONS = { success: 'has no rows that could be read', failed: 'failed', skipped: 'was skipped' };

async function measure(
  engine: Engine,
  { history, config }: Context,
  setting: string,
  check: CheckConfig,
  run: readonly UnsavedNode[],
): Promise<CheckResult> {
  const open = async (node: string): Promise<{ table: Table; mask: string[] }> => {
    const record = run.find(({ name }) => name === node);
    if (!record?.snapshot || record.snapshot.rows.kept === 'none') {
      const reason = REASONS[record?.node.status ?? 'skipped'];
      throw new DriftlineError('check_not_run', `"${setting}" did not run, because ${node} ${reason}.`);
    }
    const table = await openKept(engine, history, record);
    return { table, mask: maskedColumns(maskOf(config, record), table.columns) };
  };
  const of = identityOf(check);
  if (check.kind === 'totals') {
    const totalOf = async (side: 'left' | 'right'): Promise<Total> => {
      const { node, sql } = check[side];
      const { table, mask } = await open(node);
      return (await aggregateTable(engine, table, { sql, mask, setting: `${setting}.${side}` }))[0]!;
    };
    return { of, totals: { left: await totalOf('left'), right: await totalOf('right') } };
  }
  const child = { ...(await open(check.child.node)), key: check.child.key };
  const parent = { ...(await open(check.parent.node)), key: check.parent.key };
  const orphans = await findOrphans(engine, child, parent);
  const isMasked = [child, parent].some(({ key, mask }) => key.some((column) => mask.includes(column)));
  return { of, orphans: isMasked ? { ...orphans, samples: [] } : orphans };
}
