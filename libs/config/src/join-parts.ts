import { dirname, relative, resolve, sep } from 'node:path';
import { DriftlineError, pathText, type ConfigFile, type IncludedFile, type InputPath } from '#model';
import type { Config } from './config.js';
import type { ConfigPart } from './includes.js';
import { fromFolder } from './locations.js';
import { variablesIn, withVariables } from './variables.js';

/** Driftline's own settings, and the credentials with which it reaches stores and databases. */
const PRIVATE_VARIABLE =
  /^(DRIFTLINE_|AWS_(ACCESS|SECRET|SESSION|CONTAINER)|AZURE_|GOOGLE_(APPLICATION_)?CREDENTIALS|(HTTPS?|ALL)_PROXY$|PGPASS|TRINO_(PASSWORD|ACCESS_TOKEN)$)/i;

/** Makes one config of the files. What an included file says holds for its own pipelines alone. */
export function joinParts(main: ConfigPart<ConfigFile>): Config {
  const folder = dirname(resolve(main.file));
  const parts = [main, ...main.included];
  const wayTo = ({ file }: ConfigPart): string => relative(folder, dirname(resolve(file))).replaceAll(sep, '/');
  const secrets = variablesIn(JSON.stringify([main.value.access, main.value.catalogs]));
  for (const part of main.included) requireNoSecrets(part, part.value, [], secrets);

  const homes = new Map<string, ConfigPart>();
  for (const part of parts) {
    const tableOf = (written: string): string => fromFolder(main.value, wayTo(part), withVariables(written));
    const patternOf = (written: string): string => {
      if (!written.startsWith('!')) return tableOf(written);
      // Without a `/`, it leaves out a name in any folder.
      const left = withVariables(written.slice(1));
      return `!${left.includes('/') ? fromFolder(main.value, wayTo(part), left) : left}`;
    };
    for (const [name, pipeline] of Object.entries(part.value.pipelines)) {
      const first = homes.get(name)?.placeOf(['pipelines', name]);
      if (first) throw invalid(part, ['pipelines', name], `is also defined at ${first}. Rename one, or remove it.`);
      homes.set(name, part);
      pipeline.tables &&= pipeline.tables.map(patternOf);
      for (const node of Object.values(pipeline.nodes)) node.table &&= tableOf(node.table);
    }
  }
  for (const side of ['left', 'right'] as const) main.value.diff[side] &&= withVariables(main.value.diff[side]);

  const routes = parts.flatMap((part) =>
    (part === main ? part.value.alerts : ownRoutes(part)).map((route, index) => ({ route, part, index })),
  );
  return {
    ...main.value,
    pipelines: Object.fromEntries(parts.flatMap(({ value }) => Object.entries(value.pipelines))),
    alerts: routes.map(({ route }) => route),
    locations: [
      // The first match wins, so a file comes before those that include it.
      ...main.included
        .toSorted((one, other) => one.included.length - other.included.length)
        .flatMap((part) =>
          part.value.locations.map((location) => ({ ...location, folder: wayTo(part), pipelines: pipelinesOf(part) })),
        ),
      ...main.value.locations,
    ],
    file: main.file,
    folder,
    includedIn: new Map([...homes].flatMap(([name, part]) => (part === main ? [] : [[name, part.file]]))),
    placeOf(path) {
      const [section, step, ...rest] = path;
      const route = section === 'alerts' && routes[Number(step)];
      if (route) return route.part.placeOf(['alerts', route.index, ...rest]);
      return ((section === 'pipelines' && homes.get(String(step))) || main).placeOf(path);
    },
  };
}

function pipelinesOf(part: ConfigPart): string[] {
  return [part, ...part.included].flatMap(({ value }) => Object.keys(value.pipelines));
}

/** Alerts quote values, so a team's route never hears of another's pipeline. */
function ownRoutes(part: ConfigPart): IncludedFile['alerts'] {
  const own = pipelinesOf(part).toSorted();
  return part.value.alerts.map((route, index) => {
    const advice = 'Add the pipeline to this file, or move the route to the main file.';
    const stranger = route.pipeline?.find((name) => !own.includes(name));
    if (stranger !== undefined)
      throw invalid(part, ['alerts', index, 'pipeline'], `names "${stranger}", which this file lacks. ${advice}`);
    if (own.length === 0)
      throw invalid(part, ['alerts', index], `hears of this file's pipelines, and it has none. ${advice}`);
    return { ...route, pipeline: route.pipeline ?? own };
  });
}

/** A route or a table's URL would send the variable's value wherever the file's writer likes. */
function requireNoSecrets(part: ConfigPart, value: unknown, path: InputPath, secrets: string[]): void {
  if (typeof value === 'string') {
    const name = variablesIn(value).find((one) => PRIVATE_VARIABLE.test(one) || secrets.includes(one));
    if (name === undefined) return;
    throw invalid(part, path, `names ${name}, a variable that only the main file may read. Use one of your own.`);
  }
  if (typeof value !== 'object' || value === null) return;
  for (const [step, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    // A node's logic is only compared, and its variables are never filled in.
    const isLogic = path.length === 4 && path[2] === 'nodes' && (step === 'sql' || step === 'config');
    if (!isLogic) requireNoSecrets(part, item, [...path, step], secrets);
  }
}

function invalid({ placeOf }: ConfigPart, path: InputPath, complaint: string): DriftlineError {
  return new DriftlineError('invalid_config', `${placeOf(path)}: ${pathText(path)} ${complaint}`);
}
