import { diffLogic, Lineage } from '#causes';
import type { Config } from '#config';
import { earlierSql, type Definition } from '#ingest';
import { sqlOf } from '#logic';
import type { RunNode } from '#model';
import { planRun, type PlannedNode } from '#pipeline';
import type { Side } from './sides.js';

/** A node on one side. Its `node` and `sql` call every table as the branch does, so either side's SQL runs on either's rows. */
export interface Version extends PlannedNode {
  sql: string | undefined;
  definition: Definition | undefined;
}

/** A node on both sides, under its name on the branch. It has at least one version. */
export interface Pair {
  name: string;
  /** On either side. */
  dependsOn: string[];
  base?: Version;
  branch?: Version;
  /** The branch's version, or else production's. */
  latest: Version;
  /** The version whose table the branch's nodes read. It is production's where the branch deferred to that. */
  standing: Version;
  renamedFrom?: string;
}

export function pairNodes(sides: [Side, Side], config: Config): Lineage<Pair> {
  const [base, branch] = sides.map((side) => versionsOf(side, sides[0], config)) as [Versions, Versions];
  const renames = renamesOf(base, branch);
  const present = (name: string): string => renames.get(name) ?? name;
  const earlier = new Map([...base.values()].map((version) => [present(version.name), version]));
  const built = [...branch.values()].filter(({ node }) => node.status === 'success');

  function alike(version: Version, sql = version.sql): Version {
    const name = present(version.name);
    const dependsOn = (version.node.dependsOn ?? []).map(present);
    const respell = respelling([name, ...dependsOn].map((one) => [earlier.get(one)?.node, branch.get(one)?.node]));
    const { relation, table } = branch.get(name)?.node ?? version.node;
    // With no relation, a table in the SQL is matched by the node's name, in any schema.
    const isNamed = [earlier, branch].every((side) => !side.has(name) || side.get(name)?.node.relation);
    const texts = { sql: respell(version.node.sql), compiledSql: respell(version.node.compiledSql) };
    const node = { ...version.node, ...texts, name, dependsOn, table, relation: isNamed ? relation : undefined };
    return { ...version, name, node: { ...node, executedSql: respell(sql) }, sql: respell(sql) };
  }

  const pairs = [...new Set([...branch.keys(), ...earlier.keys()])].flatMap((name): Pair[] => {
    const [was, is] = [earlier.get(name), branch.get(name)];
    // Where dbt compiled only one side, both are taken as written, so that they differ by the edit alone.
    const isPlain = [was, is].every((one) => one?.definition?.query) && [was, is].some((one) => !one?.node.executedSql);
    const old = isPlain ? was?.definition?.query : was && is && earlierSql(was.node, is.node);
    const before = was && alike(located(was, is), old);
    const after = is && alike(is, isPlain ? is.definition?.query : undefined);
    const latest = after ?? before;
    if (!latest) return [];
    const own = is?.node.relation;
    const isRead = own !== undefined && built.some(({ node }) => names(node.executedSql, own));
    const standing = is?.node.status === 'success' || isRead ? latest : (before ?? latest);
    const dependsOn = [...new Set([after, before].flatMap((version) => version?.node.dependsOn ?? []))];
    const renamedFrom = was?.name === name ? undefined : was?.name;
    return [{ name, dependsOn, base: before, branch: after, latest, standing, renamedFrom }];
  });
  return new Lineage(pairs);
}

type Versions = Map<string, Version>;

function versionsOf(side: Side, base: Side, config: Config): Versions {
  const versions = planRun(side, config, new Date(), base.run.nodes).nodes.map((planned): Version => {
    const definition = side.definitions.get(planned.name);
    const sql = definition ? (planned.node.executedSql ?? definition.query) : sqlOf(planned.node);
    return { ...planned, sql, definition };
  });
  return new Map(versions.map((version) => [version.name, version]));
}

/** A node that went as one with the same SQL came, where no other could be meant. */
function renamesOf(base: Versions, branch: Versions): Map<string, string> {
  const only = (own: Versions, other: Versions): Version[] =>
    [...own.values()].filter(({ name, node }) => !other.has(name) && node.sql !== undefined);
  const came = only(branch, base);
  const matches = only(base, branch).flatMap((was) =>
    came
      .filter(({ node }) => !diffLogic(was.node, node).some(({ kind }) => kind === 'sql'))
      .map(({ name }): [string, string] => [was.name, name]),
  );
  return new Map(matches.filter(([from, to]) => matches.filter(([a, b]) => a === from || b === to).length === 1));
}

/** The profile may lack production's target. A table in the branch's database is found through that. */
function located(was: Version, is: Version | undefined): Version {
  const [[database, ...table], [own]] = [partsOf(was.node.relation), partsOf(is?.node.relation)];
  if (was.reference !== undefined || table.length !== 2 || database !== own || !is?.reference?.includes('#'))
    return was;
  return { ...was, baseFolder: is.baseFolder, reference: is.reference.replace(/#[^#]*$/, () => `#${table.join('.')}`) };
}

const partsOf = (relation = ''): string[] => relation.match(/(?:"[^"]*")+|[^.]+/g) ?? [];

/** Rewrites what production calls these tables to what the branch calls them. */
function respelling(nodes: (RunNode | undefined)[][]): (text: string | undefined) => string | undefined {
  const spellings = new Map(
    nodes.flatMap(([was, is]) =>
      [
        [was?.relation, is?.relation],
        [was?.table && `'${was.table}'`, is?.table && `'${is.table}'`],
      ].flatMap(([from, to]): [string, string][] => (from && to && from !== to ? [[from, to]] : [])),
    ),
  );
  if (spellings.size === 0) return (text) => text;
  const pattern = patternOf([...spellings.keys()]);
  return (text) => text?.replaceAll(pattern, (found) => spellings.get(found) ?? found);
}

const names = (sql: string | undefined, relation: string): boolean =>
  sql !== undefined && sql.includes(relation) && patternOf([relation]).test(sql);

function patternOf(tables: string[]): RegExp {
  const escaped = tables.map((table) => table.replaceAll(/[$()*+.?[\\\]^{|}]/g, '\\$&'));
  return new RegExp(`(?<![\\w.])(?:${escaped.join('|')})(?!\\w)`, 'g');
}
