import { Lineage } from '#causes';
import { findIncident, findingsSince, findRun, reportOf } from '#history';
import type { Db, FindingSpan, NodeRecord, Scope } from '#history';
import {
  ERROR_RULES,
  replayedEffectOf,
  subjectOf,
  type Finding,
  type NodeDiff,
  type NodeOutcome,
  type Upstream,
} from '#model';
import type { ComparedRun } from '../compared.js';
import { builtBy, isSameState, seesFirst, type Link } from './links.js';

/** The incident at which a fault began, however many pipelines above. */
export interface Origin extends Omit<Upstream, 'input'> {
  incidentId: string;
}

/** One way in which an incident shows in an input. */
export interface InputFault {
  link: Link;
  origin: Origin;
  /** The writer's pipeline's own finding. */
  finding: Finding;
  /** The start of the run that first raised that. */
  since: string;
  /** The reader's baseline had it already, and the writer has added nothing to it since. */
  isOld: boolean;
  /** `stale` was not rebuilt, and `still` was rebuilt with nothing new. `other` explains only findings of its rule. */
  kind: 'stale' | 'still' | 'rows' | 'column' | 'other';
  column: string | null;
}

type Sign = Pick<InputFault, 'kind' | 'column'>;

export const ROW_RULES: readonly string[] = ['rowCount', 'repeatedKeys', 'rowsRemoved'];
/** These say nothing of what a table holds. */
const NOT_OF_DATA = [...ERROR_RULES, 'duration', 'nodeFailed', 'nodeRemoved', 'inputStale'];

/** Reads what other pipelines have committed, and neither locks nor writes a row of theirs. */
export class UpstreamFaults {
  private readonly reports = new Map<string, NodeDiff[]>();
  private readonly origins = new Map<string, Origin>();

  constructor(
    private readonly db: Db,
    private readonly compared: ComparedRun,
    private readonly isLate: boolean,
  ) {}

  /** What was wrong with an input when the run read it. */
  async at(link: Link): Promise<InputFault[]> {
    const { run, baseline } = this.compared;
    const before = baseline.nodes.get(link.reader.name);
    const built = await builtBy(this.db, link.writer, run.startedAt);
    const [readAt, knownAt] = [built?.startedAt ?? run.startedAt, before?.startedAt ?? run.startedAt];
    const bears = ({ resolution, firstStart, lastStart, lastRun }: FindingSpan): boolean => {
      const hadBegun = firstStart <= run.startedAt;
      // A table is read when its run is checked, so a run can show a fault that began after its start.
      if (resolution === null) return hadBegun || !this.isLate;
      if (resolution === 'moved' || !hadBegun) return false;
      // A change that stayed is news to a reader whose baseline is older.
      return lastRun === built?.runId || lastStart > readAt || (resolution !== 'mended' && lastStart > knownAt);
    };
    const spans = (await findingsSince(this.db, link.writer, readAt < knownAt ? readAt : knownAt)).filter(bears);
    if (spans.length === 0 || (link.isPeer && !(await seesFirst(this.db, link, before)))) return [];

    // Its pipeline may have rebuilt the table in a run that has not been checked yet.
    const isRebuilt =
      link.isSameTable && [built, before].every((state) => state?.snapshot && !isSameState(state, link.reader));
    const isStale = link.writer.stale && !(isRebuilt && link.reader.snapshot);
    const faults: InputFault[] = [];
    for (const span of spans) {
      const { finding, firstStart: since, lastRun, resolution } = span;
      const signs = signsOf(finding, link.writer.name, await this.nodesOf(link.writer, lastRun)).filter(
        ({ kind }) => kind !== 'stale' || (isStale && resolution === null && since <= run.startedAt),
      );
      const origin = signs.length > 0 ? await this.originOf(finding) : null;
      if (!origin) continue;
      const isOld = !!before && (await this.wasKnown(link, span, before));
      faults.push(...signs.map((sign) => ({ link, origin, finding, since, isOld, ...sign })));
    }
    return faults;
  }

  /** Null where it began in the run's own pipeline, and has only come round again. */
  async originOf({ incidentId, upstream }: Finding): Promise<Origin | null> {
    if (incidentId === null) return null;
    if (!this.origins.has(incidentId)) {
      const incident = await findIncident(this.db, incidentId);
      // An incident is pruned only after it has resolved.
      const known = incident
        ? { ...incident, node: incident.source }
        : upstream && { ...upstream, resolution: upstream.resolution ?? 'mended' };
      if (!known || known.pipeline === this.compared.run.pipeline) return null;
      const { pipeline, node, owner, resolution } = known;
      this.origins.set(incidentId, { incidentId, pipeline, node, owner, resolution });
    }
    return this.origins.get(incidentId) ?? null;
  }

  /** It goes by the order of the checks, as one pipeline's starts may be logical dates and another's the clock's. */
  private async wasKnown({ writer }: Link, span: FindingSpan, baseline: NodeRecord): Promise<boolean> {
    const node = { ...writer, name: span.finding.node };
    const outcome = (await builtBy(this.db, node, span.lastStart))?.outcome;
    if (!outcome) return false;
    const cause = await builtBy(this.db, node, isCarried(outcome, span.finding) ? span.firstStart : outcome.changedAt);
    return cause !== null && cause.runPk < baseline.runPk;
  }

  private async nodesOf(scope: Scope, runId: string): Promise<NodeDiff[]> {
    const key = JSON.stringify([scope.pipeline, runId]);
    if (!this.reports.has(key)) {
      const run = await findRun(this.db, scope, runId);
      this.reports.set(key, (run && (await reportOf(this.db, run))?.nodes) ?? []);
    }
    return this.reports.get(key) ?? [];
  }
}

/** Whether an earlier run caused the finding. `outcome` is its node's. */
export function isCarried(outcome: NodeOutcome | null | undefined, finding: Finding): boolean {
  const { node } = finding;
  return outcome?.raised.find((one) => subjectOf({ ...one, node }) === subjectOf(finding))?.isCarried ?? false;
}

/** How a finding shows in the table of the node `name`. `nodes` are those of the last run that raised it. */
function signsOf(finding: Finding, name: string, nodes: readonly NodeDiff[]): Sign[] {
  const { rule, severity, source } = finding;
  const node = nodes.find((one) => one.name === name);
  const isOwn = finding.node === name;
  const isAbove = (): boolean =>
    isOwn || (!!node && new Lineage(nodes).above(node).some((input) => input.name === finding.node));
  const stops = rule === 'nodeFailed' || (rule === 'testFailed' && severity === 'fail');
  const standsStill = rule === 'inputStale' || (rule === 'freshness' && finding.column === null);
  const signs: Sign[] = isOwn ? ownSignsOf(finding, node) : [];
  if ((stops || standsStill) && isAbove()) signs.push({ kind: stops ? 'stale' : 'still', column: null });
  const reach = node?.reachedBy?.find((one) => one.source === source);
  if (!reach || standsStill || NOT_OF_DATA.includes(rule)) return signs;
  return [...signs, ...(reach.columns.length > 0 ? reach.columns.map(inColumn) : [IN_ROWS])];
}

const IN_ROWS: Sign = { kind: 'rows', column: null };
const inColumn = (column: string): Sign => ({ kind: 'column', column });

function ownSignsOf({ rule, column, before, after }: Finding, node: NodeDiff | undefined): Sign[] {
  if (rule === 'tableUnreadable') return [{ kind: 'other', column }];
  if (NOT_OF_DATA.includes(rule)) return [];
  if (rule === 'columnRenamed') return [column, before, after].filter((name) => typeof name === 'string').map(inColumn);
  if (column !== null) return [inColumn(column)];
  if (ROW_RULES.includes(rule)) return [IN_ROWS];
  // Such as an edit or a measure, which names no column. A replay or the diff does.
  const { changedByColumn = {}, added = 0, removed = 0 } = node?.table?.rows ?? {};
  const effect = node && replayedEffectOf(node);
  const columns = effect ? effect.columns.map(({ name }) => name) : Object.keys(changedByColumn);
  const movesRows = rule === 'logicChanged' && (effect ? effect.added + effect.removed > 0 : removed > added);
  return [{ kind: 'other', column }, ...columns.map(inColumn), ...(movesRows ? [IN_ROWS] : [])];
}
