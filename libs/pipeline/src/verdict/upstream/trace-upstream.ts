import type { TracedObservation } from '#causes';
import type { Config } from '#config';
import { findRun, type Db, type FindingRecord, type TablePlace, type Unsaved } from '#history';
import { groupBy, nodeLabel, subjectOf, type Finding, type NodeDiff } from '#model';
import type { ComparedRun } from '../compared.js';
import type { Judgement } from '../judge-run.js';
import { isCarried, UpstreamFaults, type InputFault, type Origin } from './faults.js';
import { linksOf, type Links } from './links.js';
import { entryOf, FIT, OWN_RULES, Paths } from './paths.js';
import { staleFindings } from './stale-inputs.js';

/** `incidentId` is set with `upstream`, and is that of the incident there. */
export type JoinedObservation = TracedObservation & Pick<Finding, 'upstream'> & { incidentId?: string };

export interface JoinedJudgement extends Judgement {
  observations: JoinedObservation[];
  /** By node: what other pipelines need to know of its table. */
  places: Map<string, TablePlace>;
}

type OpenRecord = Unsaved<FindingRecord>;

/** An incident of another pipeline, and the run's node through which it came. */
type Join = Origin & { input: string };

/**
 * Carries a run's trace on into the pipelines that write its inputs. A finding that an incident there explains gets
 * that incident's source, and a stale input gets a finding. `open` is null for a run that arrived late.
 */
export async function traceUpstream(
  db: Db,
  config: Config,
  compared: ComparedRun,
  judgement: Judgement,
  open: readonly OpenRecord[] | null,
): Promise<JoinedJudgement> {
  const found = await linksOf(db, compared);
  const stale = new Set(judgement.stale);
  const places = new Map([...found.places].map(([name, place]) => [name, { ...place, stale: stale.has(name) }]));
  const linked = { ...judgement, places, nodes: withInputs(judgement.nodes, found) };
  if (found.links.length === 0) return linked;

  const paths = new Paths(compared, judgement, found.links);
  const read = found.links.filter((link) => paths.isRead(link));
  const upstream = new UpstreamFaults(db, compared, open === null);
  const faults: InputFault[] = [];
  for (const link of read)
    if (link.writer.stale || judgement.observations.length > 0) faults.push(...(await upstream.at(link)));

  const standing = new Map(open?.map((record) => [subjectOf(record.finding), record]));
  const joins = new Map<TracedObservation, Join>();
  for (const observation of judgement.observations) {
    const record = standing.get(subjectOf(observation));
    const fault = await likeliest(db, faults, paths, observation, record);
    const join = fault ? joinOf(fault) : record && (await lasting(upstream, compared, judgement, record.finding));
    if (join) joins.set(observation, join);
  }
  followSources(judgement.observations, joins, paths);

  const staleFaults = faults.filter(({ kind }) => kind === 'stale');
  const observations = [
    ...judgement.observations.map((observation) => joined(observation, joins.get(observation))),
    ...staleFindings(config, staleFaults).map(([one, fault]) => joined({ ...one, source: one.node }, joinOf(fault))),
  ];
  const isUnread = (node: string): boolean =>
    found.links.some((link) => link.reader.name === node && link.writer.stale && !read.includes(link));
  return {
    ...linked,
    ...renameSources(linked, observations),
    observations: [...groupBy(observations, ({ source }) => source).values()].flat(),
    stale: [...new Set([...staleFaults.map(({ link }) => entryOf(link)), ...stale])],
    isUnjudged: (finding) => (finding.rule === 'inputStale' ? isUnread(finding.node) : judgement.isUnjudged(finding)),
  };
}

const joinOf = ({ origin, link }: InputFault): Join => ({ ...origin, input: link.reader.name });

function joined(observation: TracedObservation, join: Join | undefined): JoinedObservation {
  if (!join) return observation;
  const { incidentId, ...upstream } = join;
  const { suspects: _, ...rest } = observation;
  return { ...rest, source: nodeLabel(upstream.pipeline, upstream.node), upstream, incidentId };
}

/** Of the faults that explain a finding: the one that it has joined, else an open one, else the closest. */
async function likeliest(
  db: Db,
  faults: readonly InputFault[],
  paths: Paths,
  observation: TracedObservation,
  record: OpenRecord | undefined,
): Promise<InputFault | undefined> {
  if (faults.length === 0) return undefined;
  const fitOf = paths.fitsOf(observation);
  const ownSince = record && !record.finding.upstream && (await findRun(db, record, record.openedRun))?.startedAt;
  // A fault does not explain an older finding, unless that is the same fault and was merely checked first.
  const isTimely = (fault: InputFault): boolean =>
    !record ||
    record.finding.upstream !== undefined ||
    (!!ownSince && fault.since <= ownSince) ||
    (fitOf(fault) >= FIT.column && !fault.link.isPeer && (entryOf(fault.link) === record.node || record.runs === 1));
  const isNews = ({ isOld, kind, link }: InputFault): boolean =>
    !isOld ||
    kind === 'stale' ||
    kind === 'still' ||
    !!record?.finding.upstream ||
    (entryOf(link) === observation.node && link.isSameTable);
  const scoreOf = (fault: InputFault): number =>
    (fault.origin.resolution === null ? 100 : 0) +
    (fault.origin.incidentId === record?.finding.incidentId ? 10 : 0) +
    fitOf(fault);
  return faults
    .filter((fault) => fitOf(fault) > FIT.none && isTimely(fault) && isNews(fault))
    .toSorted((a, b) => scoreOf(b) - scoreOf(a))[0];
}

/** A finding outlasts the fault upstream if the change there was kept, or if the rows that it spoilt here still are. */
async function lasting(
  faults: UpstreamFaults,
  { nodes }: ComparedRun,
  { outcomes }: Judgement,
  finding: Finding,
): Promise<Join | undefined> {
  const { node, column, upstream } = finding;
  const origin = upstream && (await faults.originOf(finding));
  if (!origin || origin.resolution === 'moved') return undefined;
  const change = nodes.find(({ record }) => record.name === node)?.record.change;
  const isLeft =
    isCarried(outcomes.get(node), finding) ||
    (column !== null && change && change.removed.rows + change.changed.rows === 0);
  const isKept = origin.resolution === 'accepted' || origin.resolution === 'adopted';
  return isKept || isLeft ? { ...origin, input: upstream.input } : undefined;
}

/** Where all that is wrong with a source came from upstream, so did what the trace put down to that source. */
function followSources(
  observations: readonly TracedObservation[],
  joins: Map<TracedObservation, Join>,
  paths: Paths,
): void {
  const ofData = observations.filter(({ rule }) => !OWN_RULES.includes(rule));
  for (const [source, traced] of groupBy(ofData, (observation) => observation.source)) {
    const own = traced.filter(({ node }) => node === source).map((observation) => joins.get(observation));
    const [first] = own;
    if (!first || own.includes(undefined) || paths.isEdited(source)) continue;
    for (const observation of traced) if (!joins.has(observation)) joins.set(observation, first);
  }
}

function withInputs(nodes: NodeDiff[], { links, unknown }: Links): NodeDiff[] {
  const sure = links.filter(({ isSameTable, isPeer }) => isSameTable && !isPeer);
  const writers = new Map(sure.map(({ reader, writer }) => [reader.name, nodeLabel(writer.pipeline, writer.name)]));
  return nodes.map((node) => {
    const [writtenBy, unknownInputs] = [writers.get(node.name), unknown.get(node.name)];
    return { ...node, ...(writtenBy && { writtenBy }), ...(unknownInputs && { unknownInputs }) };
  });
}

/** A source whose findings have all joined other pipelines' incidents is impacted, and theirs take its place. */
function renameSources(
  { nodes, sources, observations: before }: Judgement,
  after: readonly JoinedObservation[],
): Pick<Judgement, 'nodes' | 'sources' | 'impacted'> {
  const places = groupBy(after.slice(0, before.length).entries(), ([index]) => before[index]?.source);
  const sourcesFor = (name: string): string[] => [
    ...new Set(places.get(name)?.map(([, { source }]) => source) ?? [name]),
  ];
  const renamed = nodes.map((node): NodeDiff => {
    const instead = sourcesFor(node.name);
    const isRelieved = node.change === 'source' && !instead.includes(node.name);
    const reachedBy = node.reachedBy?.flatMap((reach) => {
      // With a fault of its own beside them, the columns cannot be shared out.
      const all = sourcesFor(reach.source);
      return all.includes(reach.source) ? reach : all.map((source) => ({ ...reach, source }));
    });
    return {
      ...node,
      ...(isRelieved && { change: 'impacted', causes: [] }),
      ...(reachedBy && { reachedBy }),
      impactedBy: [...new Set([...(isRelieved ? instead : []), ...node.impactedBy.flatMap(sourcesFor)])],
    };
  });
  const blamed = new Set(after.map(({ source }) => source));
  const all = new Set([...sources.flatMap(sourcesFor), ...after.flatMap((one) => (one.upstream ? one.source : []))]);
  return {
    nodes: renamed,
    sources: [...all].toSorted((a, b) => Number(blamed.has(b)) - Number(blamed.has(a))),
    impacted: renamed.filter(({ change }) => change === 'impacted').map(({ name }) => name),
  };
}
