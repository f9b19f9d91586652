import { DriftlineError, messageOf, type ConfigRefusal } from '#model';
import type { Config } from './config.js';
import { readConfig } from './load-config.js';
import { Sources } from './sources.js';

/** The config of a long-lived process. A changed one is taken whole or not at all. */
export class LiveConfig {
  loadedAt = new Date();
  /** Null while the files hold the current config. */
  refusal: ConfigRefusal | null = null;
  private readonly checks: ((next: Config) => unknown)[] = [];
  private readonly listeners: ((current: Config, before: Config) => unknown)[] = [];
  /** Of the latest attempt, which may have been refused. */
  private tried: Sources;
  private lastChange: string | null = null;

  private constructor(
    /** It is replaced and never edited, so work that holds on to it sees one config throughout. */
    public current: Config,
    private taken: Sources,
  ) {
    this.tried = taken;
  }

  static async open(file?: string): Promise<LiveConfig> {
    const sources = new Sources();
    return new LiveConfig(await readConfig(file, sources), sources);
  }

  /** `check` refuses a changed config by throwing. It must change nothing, as a later check may refuse. */
  check(check: (next: Config) => unknown): void {
    this.checks.push(check);
  }

  /** `listener` must not throw. It is awaited before `loadedAt` tells of the change. */
  onChange(listener: (current: Config, before: Config) => unknown): void {
    this.listeners.push(listener);
  }

  /** Whether the files have changed, and have stood still since the call before. */
  async hasSettledChange(): Promise<boolean> {
    const before = this.lastChange;
    this.lastChange = await this.tried.change();
    return this.lastChange !== null && this.lastChange === before;
  }

  /** One call at a time. Files that change as they are read are `moving`, and are left for a later call. */
  async reload(): Promise<'taken' | 'refused' | 'moving'> {
    const sources = new Sources();
    const outcome = await this.readChecked(sources).then(
      (next) => ({ next }),
      (error: unknown) => ({ error }),
    );
    if ((await sources.change()) !== null) return 'moving';
    this.tried = sources;
    if ('error' in outcome) {
      this.refusal = refusalOf(outcome.error);
      return 'refused';
    }
    const before = this.current;
    this.current = outcome.next;
    this.taken = sources;
    await Promise.all(this.listeners.map((listener) => listener(outcome.next, before)));
    this.loadedAt = new Date();
    this.refusal = null;
    return 'taken';
  }

  private async readChecked(sources: Sources): Promise<Config> {
    const next = await readConfig(this.current.file ?? undefined, sources);
    const [emptied] = [...sources.bytes].find(([file, bytes]) => bytes === 0 && this.taken.bytes.get(file)) ?? [];
    if (emptied !== undefined) {
      const message = `${emptied} has been emptied, as by a write that did not finish. If that is meant, put a comment in it.`;
      throw new DriftlineError('invalid_config', message);
    }
    for (const check of this.checks) await check(next);
    return next;
  }
}

/** It is logged, stored and served, so it quotes neither a text value nor a URL: either may be a misplaced secret. */
function refusalOf(error: unknown): ConfigRefusal {
  return {
    code: error instanceof DriftlineError ? error.code : 'invalid_config',
    message: messageOf(error)
      .replace(/ It is ".*/s, '')
      .replaceAll(/\b[a-z][\w+.-]*:\/\/[\w$%[][^\s"]*/gi, 'a URL'),
    refusedAt: new Date().toISOString(),
  };
}
