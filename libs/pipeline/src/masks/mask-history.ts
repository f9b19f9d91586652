import { masksOf, maskTerms, nodeConfigOf, type Config } from '#config';
import { findRun, ledgerOf, lockPipeline, nodesOf, reportOf, rewordDeliveries, runsLackingMasks } from '#history';
import { saveFindings, saveIncidents, saveMasked, scopeOf, updateRun } from '#history';
import type { Db, History, RunRecord, Scope, UnsavedNode } from '#history';
import { hasNameInAnyCase } from '#model';
import { storyOf } from '#report';
import { carriersElsewhere, carryMasks } from './carried-masks.js';
import { maskedSince } from './mask-node.js';
import { maskFinding, maskProof, maskReport, type NewMasks } from './mask-report.js';
import { withDeclaredMasks } from './declared-masks.js';

const RUNS_PER_TRANSACTION = 100;

/**
 * Takes the values of masked columns out of the reports, findings, incidents and unsent alerts that were stored before
 * the masks were set, so that no reader of those can show one. A run records the masks that it holds, and is rewritten
 * once for each new one. Profiles and copies stay whole, and are masked as they are read.
 */
export async function maskHistory(history: History, given: Config, signal?: AbortSignal): Promise<void> {
  const { config } = await withDeclaredMasks({ history, config: given });
  const terms = maskTerms(config);
  if (terms.length === 0) return;
  for (;;) {
    signal?.throwIfAborted();
    const found = await history.read((db) => runsLackingMasks(db, terms, RUNS_PER_TRANSACTION));
    const [first] = found;
    if (first === undefined) return;
    await history.write(async (db) => {
      await lockPipeline(db, first.pipeline);
      const known: Known = { elsewhere: await carriersElsewhere(db, first), lineages: new Map() };
      const touched = new Map<string, readonly string[]>();
      for (const run of found) {
        for (const [node, columns] of await maskRun(db, config, run, terms, known))
          touched.set(node, [...new Set([...(touched.get(node) ?? []), ...columns])]);
      }
      await maskLedger(db, config, scopeOf(first), touched);
    });
  }
}

interface Known {
  /** The nodes of other pipelines that carry masks. */
  elsewhere: UnsavedNode[];
  /** By node, from the run before. It spares parsing the same SQL for each run that was stored with no lineage. */
  lineages: Map<string, UnsavedNode['lineage']>;
}

async function maskRun(
  db: Db,
  config: Config,
  run: RunRecord,
  terms: string[],
  { elsewhere, lineages }: Known,
): Promise<NewMasks> {
  const nodes = await nodesOf(db, run);
  const carriers = nodes.map((record) => {
    const last = { ...record, lineage: record.lineage ?? lineages.get(record.name) ?? null };
    return { record, last, columns: record.snapshot?.profile.columns };
  });
  const records = await carryMasks(config, carriers, elsewhere);
  for (const { name, lineage } of records) lineages.set(name, lineage);
  const since = records.map((record) => [record.name, maskedSince(config, record)] as const);
  const masks = new Map(since.filter(([, columns]) => columns.length > 0));
  for (const [at, record] of records.entries()) {
    const carries = [...(nodes[at]?.carries ?? []), ...(record.carries ?? [])];
    const proof = record.proof && maskProof(record.proof, record.name, masks);
    if (record.carries ?? proof) await saveMasked(db, record, { carries: carries.length > 0 ? carries : null, proof });
  }
  const stored = masks.size > 0 ? await reportOf(db, run) : null;
  const report = stored && maskReport(stored, masks);
  await updateRun(db, run, {
    masks: [...new Set([...run.masks, ...terms])].toSorted(),
    ...(report && { report, summary: report.summary }),
  });
  return masks;
}

/** A finding can outlive its run, so its own columns are looked up by name too. */
async function maskLedger(db: Db, config: Config, scope: Scope, touched: NewMasks): Promise<void> {
  const { findings, incidents } = await ledgerOf(db, scope);
  const masked = findings.map((record) => {
    const { node, column, segment = {} } = record.finding;
    const names = masksOf(config, nodeConfigOf(config, scope.pipeline, node));
    const own = [column ?? [], Object.keys(segment)].flat().filter((name) => hasNameInAnyCase(names, name));
    const masks = own.length > 0 ? new Map([[node, own]]) : touched;
    return { ...record, finding: maskFinding(record.finding, masks) };
  });
  const changed = masked.filter(({ finding }, index) => finding.message !== findings[index]?.finding.message);
  await saveFindings(db, changed);
  const reworded = new Set(changed.map(({ incidentId }) => incidentId));
  for (const incident of incidents.filter(({ id }) => reworded.has(id) || touched.size > 0)) {
    const own = masked.filter(({ incidentId }) => incidentId === incident.id);
    const run = await findRun(db, scope, incident.lastRun);
    const stored = run && (await reportOf(db, run));
    // A summary may give a join's keys, which are another node's values.
    const tellsKeys = stored?.nodes.some(({ proof }) => proof?.joins?.length);
    if (!reworded.has(incident.id) && !touched.has(incident.source) && !tellsKeys) continue;
    const told = own.filter(({ lastRun }) => lastRun === incident.lastRun).map(({ finding }) => finding);
    const summary = storyOf(incident.source, told, stored ? maskReport(stored, touched).nodes : []);
    await saveIncidents(db, [{ ...incident, summary }]);
    await rewordDeliveries(db, incident.id, summary, new Map(own.map(({ id, finding }) => [id, finding.message])));
  }
}
