import { posix } from 'node:path';
import { copyHolders, findNode, type CopyHolder, type History, type StoredFile } from '#history';
import { groupBy } from '#model';
import { policyOf, rewritable, type Context } from '#pipeline';

/** A snapshot that later ones have replaced. */
export interface Replaced {
  record: CopyHolder;
  /** Its files that no later snapshot needs whole, each with the one that took its place in the next. */
  pairs(): Promise<{ hash: string; successor: string }[]>;
}

/** The snapshots of one pipeline, or of all, that are yet to be rewritten. Each node's are oldest first. */
export async function planShrinking(context: Context, pipeline?: string): Promise<Replaced[]> {
  const { history } = context;
  const plan: Replaced[] = [];
  for (const holders of groupBy(
    await history.read((db) => copyHolders(db, pipeline)),
    (one) => one.pipeline,
  ).values()) {
    // Environments and nodes share a file that has the same bytes.
    const recent: CopyHolder[] = [];
    let inUse: Promise<Set<string>> | undefined;
    const pairsOf = async (record: CopyHolder, next: CopyHolder): ReturnType<Replaced['pairs']> => {
      const files = await filesOf(history, record);
      const pairs = files.length > 0 ? successorsOf(files, await filesOf(history, next)) : [];
      if (pairs.length === 0) return [];
      const needed = await (inUse ??= hashesOf(history, recent));
      return pairs.filter(({ hash }) => !needed.has(hash));
    };
    for (const inScope of groupBy(holders, ({ environment }) => environment).values()) {
      const pinned = (await policyOf(context, inScope[0]))?.pinned;
      for (const records of groupBy(inScope, ({ name }) => name).values()) {
        const whole = keptWhole(records, pinned);
        for (const [at, record] of records.entries()) {
          if (whole.includes(record)) recent.push(record);
          else if (!record.shrunk) plan.push({ record, pairs: () => pairsOf(record, records[at + 1]!) });
        }
      }
    }
  }
  return plan;
}

/**
 * Of a node's records, oldest first: the last two, the baselines of the last run and of the next, and the pinned one.
 * A database that is put back to before the last run thus still finds its baseline whole.
 */
function keptWhole(records: CopyHolder[], pinned: string | null | undefined): (CopyHolder | undefined)[] {
  const baselineAfter = (earlier: CopyHolder[]): CopyHolder | undefined =>
    earlier.findLast(({ standing }) => standing === 'good') ??
    earlier.findLast(({ standing }) => standing === 'doubtful') ??
    earlier.find(({ standing }) => standing === 'failing');
  const pinnedRecord = records.find(({ runId }) => runId === pinned);
  return [...records.slice(-2), baselineAfter(records.slice(0, -1)), baselineAfter(records), pinnedRecord];
}

async function filesOf(history: History, { uuid }: CopyHolder): Promise<StoredFile[]> {
  const node = await history.read((db) => findNode(db, uuid));
  return node?.snapshot?.rows.kept === 'copied' ? rewritable(node.pin!, node.snapshot.rows.files) : [];
}

async function hashesOf(history: History, records: CopyHolder[]): Promise<Set<string>> {
  const hashes = new Set<string>();
  for (const record of records) for (const { hash } of await filesOf(history, record)) hashes.add(hash);
  return hashes;
}

/**
 * A file that is gone is followed by the new one of its path. Writers such as Spark name their files anew, and those
 * pair off within a folder.
 */
function successorsOf(before: StoredFile[], after: StoredFile[]): { hash: string; successor: string }[] {
  const [was, now] = [new Set(before.map(({ path }) => path)), new Map(after.map(({ path, hash }) => [path, hash]))];
  const staying = new Set(now.values());
  const added = groupBy(
    after.filter(({ path }) => !was.has(path)),
    ({ path }) => posix.dirname(path),
  );
  return before.flatMap(({ path, hash }) => {
    const successor = now.get(path) ?? added.get(posix.dirname(path))?.shift()?.hash;
    return successor === undefined || staying.has(hash) ? [] : { hash, successor };
  });
}
