import { stat } from 'node:fs/promises';
import { codeOf } from '#model';

/**
 * What a config was read from: each file and listing, as it was just before the read. Paths are looked at anew each
 * time, so a file that is replaced by a rename, or behind a link that is swapped, has changed like any other.
 */
export class Sources {
  /** By the path of each file that was there. */
  readonly bytes = new Map<string, number>();
  private readonly looks: (() => Promise<unknown>)[] = [];
  private readonly seen: unknown[] = [];

  /** Whether the file is there. */
  async noteFile(path: string): Promise<boolean> {
    const { size, fault } = await this.note(() =>
      stat(path).then(
        ({ ino, size: bytes, mtimeMs, ctimeMs }) => ({ ino, size: bytes, mtimeMs, ctimeMs, fault: undefined }),
        (error: unknown) => ({ size: undefined, fault: codeOf(error) }),
      ),
    );
    if (size !== undefined) this.bytes.set(path, size);
    return fault !== 'ENOENT';
  }

  /** `look` must not throw. */
  async note<T>(look: () => Promise<T>): Promise<T> {
    const seen = await look();
    this.looks.push(look);
    this.seen.push(seen);
    return seen;
  }

  /** Null while all is as it was. Otherwise a text that is equal for equal states. */
  async change(): Promise<string | null> {
    const state = JSON.stringify(await Promise.all(this.looks.map((look) => look())));
    return state === JSON.stringify(this.seen) ? null : state;
  }
}
