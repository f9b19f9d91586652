import { AsyncLocalStorage } from 'node:async_hooks';
import { existsSync } from 'node:fs';
import { readdir, readlink, realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { CATALOG_ROOT, DriftlineError } from '#model';
import { CacheFolder } from './cache-folder.js';
import { isRemote, joinLocation } from './location.js';

/** One call of `withinRoots`. `admitted` are the folders of the tables that catalogs have named during it. */
interface Scope {
  roots: string[];
  names: string[];
  admitted: Set<string>;
}

const allowed = new AsyncLocalStorage<Scope>();
let running = 0;

/** The local files and folders of the histories that this process has opened. */
const closed = new Set<string>();

/** A store or a scratch folder that lies below a root. */
const OWN_FOLDER = /(^|[/\\])(\.driftline|driftline-scratch-\d+-\w{6})[/\\]/i;

/**
 * A snapshot, one being written, a cached download and a held one. They are known by their names, so that this holds
 * for any store, and under any address that leads there.
 */
const OWN_COPY =
  /[/\\](([\da-f]{2})[/\\](\2[\da-f]{62}|\.[\da-f-]{36}\.partial)|objects[/\\][\da-f]{64}|held[/\\][\da-f]{8}-\d+-[\da-f-]{36}[.\w]*)[/\\]$/i;

/** From now on, no root above these local files or folders leads into them. */
export async function closeToRoots(paths: readonly string[]): Promise<void> {
  for (const path of paths) closed.add(asFolder(await realLocation(path)));
}

/**
 * Runs `work` so that every look at an object outside `roots` throws `outside_roots`, whether the object exists or not.
 * The guard sits below all readers, so it holds however a path was come by: a link, `..`, or a Delta log.
 */
export async function withinRoots<T>(roots: readonly string[] | null, work: () => Promise<T>): Promise<T> {
  if (roots === null) return work();
  const isName = (root: string): boolean => root.startsWith(CATALOG_ROOT);
  const real = await Promise.all(roots.filter((root) => !isName(root)).map(realPlace));
  const names = roots.filter(isName).map((root) => root.slice(CATALOG_ROOT.length));
  running++;
  try {
    return await allowed.run({ roots: real, names, admitted: new Set() }, work);
  } finally {
    // Before Node 24, an AsyncLocalStorage slows every promise of the process for as long as it is enabled.
    if (--running === 0) allowed.disable();
  }
}

/** Stands for the running call of `withinRoots`. */
export function currentScope(): object | undefined {
  return allowed.getStore();
}

/** The patterns of the names that a catalog may be asked for. Undefined outside `withinRoots`. */
export function currentNamedRoots(): readonly string[] | undefined {
  return allowed.getStore()?.names;
}

/** Opens a folder for the rest of the running call of `withinRoots`, and for no other. */
export async function admit(folder: string): Promise<void> {
  allowed.getStore()?.admitted.add(await realPlace(folder));
}

/** The local roots in force, for a reader that opens objects itself. Undefined outside `withinRoots`. */
export function currentRoots(): readonly string[] | undefined {
  return allowed.getStore()?.roots.filter((root) => !isRemote(root));
}

/**
 * The same without Driftline's own files, for a reader that can only be told what it may open. A folder that holds a
 * closed place is given as its other entries. Links are left out, as they may lead into one.
 */
export async function openPlaces(): Promise<{ folders: string[]; files: string[] }> {
  const places = { folders: [] as string[], files: [] as string[] };
  const cache = asFolder(await realLocation(CacheFolder.current().path));
  async function add(root: string, folder: string): Promise<void> {
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    const isOpen = (name: string): boolean => {
      const path = asFolder(join(folder, name));
      return path !== cache && !isOwn(asFolder(root), path);
    };
    const isAbove = [...closed, cache].some((path) => path.startsWith(asFolder(folder)) && existsSync(resolve(path)));
    if (!isAbove && entries.every(({ name }) => isOpen(name))) return void places.folders.push(folder);
    for (const entry of entries.filter(({ name }) => isOpen(name))) {
      if (entry.isDirectory()) await add(root, join(folder, entry.name));
      else if (entry.isFile()) places.files.push(join(folder, entry.name));
    }
  }
  for (const root of currentRoots() ?? []) await add(root, root);
  return places;
}

export async function requireWithinRoots(location: string): Promise<void> {
  const scope = allowed.getStore();
  if (scope === undefined) return;
  const real = asFolder(await realPlace(location));
  const above = [...scope.roots, ...scope.admitted].map(asFolder).filter((root) => real.startsWith(root));
  if (above.some((root) => !isOwn(root, real))) return;
  if (above.length > 0) {
    const message = `${location} is one of Driftline's own files, which no root includes. Name the table itself.`;
    throw new DriftlineError('outside_roots', message);
  }
  const advice = 'Name a table under them, or add its folder to "roots" in the server\'s config.';
  throw new DriftlineError(
    'outside_roots',
    `${location} is outside the server's roots, or links out of them. ${advice}`,
  );
}

/** Whether a file or folder is, or leads to, one of Driftline's own. */
export async function isOwnPlace(location: string): Promise<boolean> {
  const real = asFolder(isRemote(location) ? location : await realLocation(location));
  return isOwn('', real) || real.startsWith(asFolder(await realLocation(CacheFolder.current().path)));
}

/** Of a place below a root. Both end in a separator. */
function isOwn(root: string, place: string): boolean {
  const isClosed = [...closed].some((path) => path !== root && path.startsWith(root) && place.startsWith(path));
  return isClosed || OWN_FOLDER.test(place.slice(root.length)) || OWN_COPY.test(place);
}

function asFolder(location: string): string {
  return isRemote(location) ? `${location}/` : join(location, sep);
}

async function realPlace(location: string): Promise<string> {
  return isRemote(location) ? joinLocation(location) : realLocation(location);
}

const MAX_LINKS = 40;

/** Where a path leads once its links are followed, also if nothing is there. */
async function realLocation(path: string, links = 0): Promise<string> {
  try {
    return await realpath(path);
  } catch {
    const target = links < MAX_LINKS ? await readlink(path).catch(() => undefined) : undefined;
    const folder = await realLocation(dirname(path), links);
    return target === undefined ? join(folder, basename(path)) : realLocation(resolve(folder, target), links + 1);
  }
}
