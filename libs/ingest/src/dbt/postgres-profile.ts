import { resolve } from 'node:path';
import { z } from 'zod';
import { Engine } from '#engine';
import { DriftlineError } from '#model';
import { reachPostgres, type PostgresTarget, type ReachedTable } from '#sources';
import { isEphemeral, tableNameOf, type Artefacts, type Resource } from './artefacts.js';
import { readProfile, type Profile } from './profile.js';
import { dbtSetting, projectAbove, withEnvironment, type Project } from './project.js';

const Setting = z
  .union([z.string(), z.number().transform(String)])
  .transform(withEnvironment)
  .optional()
  .catch(undefined);
const SETTINGS = [
  'type',
  'host',
  'port',
  'dbname',
  'database',
  'schema',
  'user',
  'password',
  'pass',
  'role',
  'sslmode',
  'sslrootcert',
  'sslcert',
  'sslkey',
] as const;
const Output = z.partialRecord(z.enum(SETTINGS), Setting);

interface Target extends PostgresTarget {
  name: string;
  schema?: string;
}

/**
 * Each node's table, through the dbt-postgres target that made the artefacts, or why there are none. Undefined for another
 * adapter, and where neither the artefacts nor the working folder lie in their project.
 */
export async function postgresTables(
  artefacts: Artefacts,
  projectName: string,
  projectFolder = '.',
): Promise<{ tables: [string, ReachedTable][] } | { reason: string } | undefined> {
  const { manifest } = artefacts;
  if (manifest.metadata.adapter_type !== 'postgres') return undefined;
  const projects = [
    await projectAbove(artefacts.folder),
    await projectAbove(resolve(projectFolder)).catch(() => undefined),
  ];
  const project = projects.find((one) => one?.name === projectName);
  if (!project) return undefined;
  // A parser's message may quote a password.
  const profile = await readProfile(project, artefacts).catch(() => undefined);
  if (!profile) return { reason: 'No profiles.yml with its profile can be read.' };

  let reason = 'profiles.yml does not tell which target built them. Set the variables that it needs, or DBT_TARGET.';
  for (const target of targetsOf(artefacts, project, profile)) {
    try {
      const { tables } = await Engine.with({}, (engine) => reachPostgres(engine, target));
      const byName = new Map(
        tables.map((table) => [JSON.stringify([target.database, table.schema, table.table]), table]),
      );
      const nodes = Object.values({ ...manifest.nodes, ...manifest.sources }).filter((node) => !isEphemeral(node));
      return {
        tables: nodes.flatMap((node): [string, ReachedTable][] => {
          const table = node.resource_type === 'test' ? undefined : byName.get(JSON.stringify(pathOf(node)));
          return table ? [[node.unique_id, table]] : [];
        }),
      };
    } catch (error) {
      if (!(error instanceof DriftlineError)) throw error;
      reason = error.message;
    }
  }
  return { reason };
}

/** PostgreSQL puts a name that is not quoted in lower case. */
function pathOf(node: Resource): string[] {
  const parts = [node.database ?? '', node.schema ?? '', tableNameOf(node)];
  const { relation_name: relation } = node;
  return parts.map((part) => (!relation || relation.includes(`"${part}"`) ? part : part.toLowerCase()));
}

/** The target that built the tables, and then the default one if it is another way into the same database. */
function targetsOf({ folder, manifest, results }: Artefacts, project: Project, profile: Profile): Target[] {
  const models = Object.values(manifest.nodes).filter(({ resource_type: type }) => type !== 'test');
  const all = Object.entries(profile.outputs).flatMap(([name, output]) => targetOf(name, output, project) ?? []);
  const targets = all.filter(({ database }) => models.some((model) => model.database === database));
  const usualName = dbtSetting('TARGET') ?? profile.target ?? 'default';
  const usual = targets.find(({ name }) => name === usualName);

  // The results name a target only if the command did, and a manifest never does.
  const named = results?.args?.target;
  const fitting = targets.filter(({ schema }) => models.some((model) => `${model.schema}_`.startsWith(`${schema}_`)));
  const likely = fitting.length > 0 ? fitting : targets;
  const isUsual = usual && likely.includes(usual) && folder === project.targetFolder;
  const [first] = likely;
  const only = first && likely.every((one) => placeOf(one) === placeOf(first)) ? first : undefined;
  const isKnown = named && Object.hasOwn(profile.outputs, named);
  const chosen = isKnown ? targets.find(({ name }) => name === named) : isUsual ? usual : only;
  if (!chosen) return [];
  return usual && usual !== chosen && placeOf(usual) === placeOf(chosen) ? [chosen, usual] : [chosen];
}

const placeOf = ({ host, port = '5432', database }: Target): string => JSON.stringify([host, port, database]);

/** Undefined unless its address is whole. It may lack its password, which `PGPASSWORD` or `~/.pgpass` can give. */
function targetOf(name: string, written: unknown, { folder }: Project): Target | undefined {
  const given: Record<string, unknown> = Object(written);
  const output = Output.parse(Object.fromEntries(SETTINGS.map((setting) => [setting, given[setting]])));
  const { type, host, dbname: database = output.database, password = output.pass } = output;
  const isUnfilled = (['port', 'user', 'role', 'sslmode', 'sslrootcert'] as const).some(
    (setting) => given[setting] && output[setting] === undefined,
  );
  if (type !== 'postgres' || !host || !database || isUnfilled) return undefined;
  const [sslrootcert, sslcert, sslkey] = [output.sslrootcert, output.sslcert, output.sslkey].map((path) =>
    path && path !== 'system' ? resolve(folder, path) : path,
  );
  return { ...output, name, host, database, password, sslrootcert, sslcert, sslkey };
}
