import { chmod, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf } from '#model';

/** The permissions that a store's files may have. A group lets other roles, and Spark, share a volume. */
export const AUDIENCES = { owner: 0o700, group: 0o770 };

/** Takes away the permissions that `audience` lacks. What is missing, another user's or read-only stays as it is. */
export async function restrict(path: string, audience: number): Promise<void> {
  try {
    const { mode } = await stat(path);
    if (mode & 0o777 & ~audience) await chmod(path, mode & (0o7000 | audience));
  } catch (error) {
    if (!['ENOENT', 'ENOTDIR', 'EPERM', 'EACCES', 'EROFS', 'ENOTSUP'].includes(codeOf(error) ?? '')) throw error;
  }
}

/** Closes the folders that hold snapshots. `root` itself may hold other people's files too. */
export async function restrictSnapshots(root: string, audience: number): Promise<void> {
  const names = await readdir(root).catch(() => []);
  await Promise.all(
    names.filter((name) => /^[\da-f]{2}$/.test(name)).map((name) => restrict(join(root, name), audience)),
  );
}
