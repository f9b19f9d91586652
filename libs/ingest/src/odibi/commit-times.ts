import { DriftlineError, type VersionName } from '#model';
import { versionsAt, type Versions } from '#sources';

export interface TimedCommit {
  version: VersionName;
  timeMs: number;
}

/** Finds versions by their writer's clock, which survives a copy. It reads each commit at most once. */
export class CommitTimes {
  private readonly logs = new Map<string, Awaited<ReturnType<Versions['writerTimes']>>>();

  /** The last commit at or before a time. A table that cannot be read has none: the check of it says why. */
  async lastBy(table: string, timeMs: number): Promise<TimedCommit | undefined> {
    try {
      return await this.search(table, timeMs);
    } catch (error) {
      if (!(error instanceof DriftlineError)) throw error;
      this.logs.set(table, []);
      return undefined;
    }
  }

  private async search(table: string, latestMs: number): Promise<TimedCommit | undefined> {
    const commits = this.logs.get(table) ?? (await (await versionsAt(table))?.writerTimes(table)) ?? [];
    this.logs.set(table, commits);
    for (const commit of commits) {
      const timeMs = await commit.timeMs();
      if (timeMs !== undefined && timeMs <= latestMs) return { version: commit.version, timeMs };
    }
    return undefined;
  }
}
