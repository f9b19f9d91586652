import { masksOf, nodeConfigOf, pipelineConfigOf, type Config } from '#config';
import type { Verdict } from '#rules';
import type { UnsavedNode } from '#history';
import { counted, formatNumber, formatPercent, hasNameInAnyCase, listed, sidesOfCheck } from '#model';
import type { Cell, CheckConfig, CheckResult, Orphans, OrphansCheck, Total, TotalsCheck } from '#model';
import { compareTotals } from './compare-totals.js';
import { maskOf } from '../masks/mask-node.js';
import { identityOf } from '../steps/measure-checks.js';

type Breach = Pick<Verdict, 'observed' | 'before' | 'after' | 'message'>;

/** The findings of the checks that ran on a node, by today's thresholds and the masks of the `run`'s nodes. */
export function judgeChecks(config: Config, record: UnsavedNode, run: readonly UnsavedNode[] = []): Verdict[] {
  const { pipeline, name: node } = record;
  return Object.entries(pipelineConfigOf(config, pipeline)?.checks ?? {}).flatMap(([name, check]) => {
    const result = resultOf(record, name, check);
    if (result === undefined) return [];
    const [breach, setting, { value: threshold }] =
      check.kind === 'totals'
        ? [disagreement(check, result.totals!), 'tolerance', check.tolerance]
        : [tooManyOrphans(config, record, run, check, result.orphans!), 'maxOrphans', check.maxOrphans];
    if (breach === undefined) return [];
    const [rule, { severity }] = [`checks.${name}`, check];
    const thresholdSource = `pipelines.${pipeline}.${rule}.${setting}`;
    return { rule, severity, node, column: null, threshold, thresholdSource, ...breach, byChange: false };
  });
}

/** The rules of the configured checks that have no result in this run. */
export function checksNotRun(config: Config, run: readonly UnsavedNode[]): string[] {
  const checks = run[0] && pipelineConfigOf(config, run[0].pipeline)?.checks;
  return Object.entries(checks ?? {}).flatMap(([name, check]) =>
    run.some((record) => resultOf(record, name, check)) ? [] : `checks.${name}`,
  );
}

function resultOf(record: UnsavedNode, name: string, check: CheckConfig): CheckResult | undefined {
  const result = record.snapshot?.profile.checks?.[name];
  return result?.of === identityOf(check) && sidesOfCheck(check)[0].node === record.name ? result : undefined;
}

function disagreement(check: TotalsCheck, { left, right }: { left: Total; right: Total }): Breach | undefined {
  const found = compareTotals(left, right, check.tolerance);
  if (found === undefined) return undefined;
  const { observed } = found;
  const format = check.tolerance.unit === 'share' && Number(left.digits) !== 0 ? formatPercent : formatNumber;
  const gap = observed === null ? 'and not' : `${format(Math.abs(observed))} ${observed > 0 ? 'over' : 'under'}`;
  const message = `${check.right.sql} is ${right.digits ?? 'NULL'}, ${gap} the ${left.digits ?? 'NULL'} that ${check.left.sql} is in ${check.left.node}`;
  return { observed, before: left.digits, after: right.digits, message };
}

function tooManyOrphans(
  config: Config,
  { pipeline, snapshot }: UnsavedNode,
  run: readonly UnsavedNode[],
  { child, parent, maxOrphans }: OrphansCheck,
  { rows, keys, samples }: Orphans,
): Breach | undefined {
  const observed = maxOrphans.unit === 'share' ? rows / (snapshot!.profile.rows || 1) : rows;
  if (observed <= maxOrphans.value) return undefined;
  const isMaskedToday = [child, parent].some(({ node, key }) => {
    const side = run.find(({ name }) => name === node);
    const masks = side ? maskOf(config, side) : masksOf(config, nodeConfigOf(config, pipeline, node));
    return masks.some((name) => hasNameInAnyCase(key, name));
  });
  const shown = isMaskedToday ? [] : samples.map(keyText);
  const more = keys > shown.length ? [`${formatNumber(keys - shown.length)} more`] : [];
  const examples = shown.length > 0 ? `: ${listed([...shown, ...more], Infinity)}` : '';
  const message = `${counted(rows, 'row')} ${rows === 1 ? 'has' : 'have'} no parent in ${parent.node} by ${listed(child.key)}${examples}`;
  return { observed, before: null, after: rows, message };
}

function keyText(key: Cell[]): string {
  const parts = key.map((cell) => (typeof cell === 'string' ? cell : JSON.stringify(cell)));
  return key.length > 1 ? `(${parts.join(', ')})` : parts[0]!;
}
