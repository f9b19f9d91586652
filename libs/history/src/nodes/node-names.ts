import { IsNull } from 'typeorm';
import { kindOf, type Finding } from '#model';
import { updateRows, type Db } from '../database/database.js';
import { Deliveries } from '../messages/deliveries.js';
import { Findings, Incidents } from '../entities.js';
import type { Carried, Renaming, Scope } from '../records.js';
import { scopeOf } from '../runs/runs.js';
import { select, type Values } from '../database/select.js';
import { Silences } from '../incidents/silences.js';

export interface Named {
  name: string;
  renames?: readonly Renaming[] | null;
}

/** A name, and the starts of the first and last runs in which it may have been the node's. */
export interface NameSpan {
  name: string;
  since?: string;
  until?: string;
}

/** The names that a node has had, oldest first. */
export function namesOf({ name, renames }: Named): NameSpan[] {
  const spans: NameSpan[] = [];
  let since: string | undefined;
  for (const renaming of renames ?? []) {
    if (renaming.kind === 'node') spans.push({ name: renaming.from, since, until: renaming.at });
    if (renaming.kind !== 'input') since = renaming.at;
  }
  return [...spans, { name, since }];
}

/** The condition on the table `nodes` that finds a node's records under all of its names. */
export function recordsOf(node: Scope & Named): { condition: string; values: Values } {
  const values: Values = { ...scopeOf(node) };
  const spans = namesOf(node).map(({ name, since, until }, at) => {
    Object.assign(values, { [`name${at}`]: name, [`since${at}`]: since, [`until${at}`]: until });
    const bounds = [since && `nodes."startedAt" >= :since${at}`, until && `nodes."startedAt" <= :until${at}`];
    return [`nodes.name = :name${at}`, ...bounds].filter(Boolean).join(' and ');
  });
  const condition = `nodes.pipeline = :pipeline and nodes.environment = :environment and (${spans.join(' or ')})`;
  return { condition, values };
}

/** The node that last went by this name. */
export async function lastNamed(db: Db, scope: Scope, name: string): Promise<Scope & Named> {
  const { condition, values } = recordsOf({ ...scopeOf(scope), name });
  const query = `select renames from nodes where ${condition} order by "startedAt" desc, "runPk" desc limit 1`;
  const [row] = await select<{ renames: string | null }>(db, query, values);
  return { ...scopeOf(scope), name, renames: JSON.parse(row?.renames ?? 'null') };
}

/** The masked values that a node has carried in any run. */
export async function everCarried(db: Db, scope: Scope, name: string): Promise<Carried> {
  const { condition, values } = recordsOf(await lastNamed(db, scope, name));
  const query = `select distinct carries from nodes where ${condition} and carries is not null`;
  const rows = await select<{ carries: string }>(db, query, values);
  return rows.flatMap(({ carries }): Carried => JSON.parse(carries) ?? []);
}

export interface NewNames {
  node: (name: string) => string;
  /** `node` is the node's new name. */
  column: (node: string, name: string) => string;
}

/** Moves the open findings and incidents to new names, with what routes were told of them and what silences them. */
export async function renameOpen(db: Db, scope: Scope, names: NewNames): Promise<void> {
  const where = { ...scopeOf(scope), resolution: IsNull() };
  for (const { pk, source } of await db.findBy(Incidents, where))
    if (names.node(source) !== source) await updateRows(db, Incidents, { pk }, { source: names.node(source) });
  for (const { pk, incidentId, finding: was } of await db.findBy(Findings, where)) {
    const node = names.node(was.node);
    // A finding of the schema is about the name itself.
    const column = was.rule.match(/^column(Added|Removed|Renamed)$/)
      ? was.column
      : was.column && names.column(node, was.column);
    const finding: Finding = { ...was, node, column, source: names.node(was.source) };
    if (node === was.node && column === was.column && finding.source === was.source) continue;
    await updateRows(db, Findings, { pk }, { node, finding });
    for (const { id, told } of await db.findBy(Deliveries, { incidentId })) {
      const severity = told?.[kindOf(was)];
      if (severity) await updateRows(db, Deliveries, { id }, { told: { ...told, [kindOf(finding)]: severity } });
    }
  }
  const silences = await db.findBy(Silences, { pipeline: scope.pipeline });
  for (const { pk, node, environment } of silences) {
    if (node && names.node(node) !== node && (environment ?? scope.environment) === scope.environment)
      await updateRows(db, Silences, { pk }, { node: names.node(node) });
  }
}
