import { spawn, type ChildProcess } from 'node:child_process';
import { createRequire } from 'node:module';
import { join as joinPath } from 'node:path';
import pLimit from 'p-limit';
import { serveQueries, type ChildAnswer, type ChildSettings, type Excess } from './confined-child.js';
import { literal, sql, type Sql } from './sql.js';

export interface Confinement {
  /** The only folder that it can read or write. */
  folder: string;
  memoryBytes: number;
  /** For what spills, and again for each file that it writes. */
  diskBytes: number;
  /** Run once, before the settings are locked. */
  setup: Sql;
}

export type ConfinedAnswer<T> = { rows: T[] } | { error: string } | { excess: Excess };

/** Node and DuckDB themselves. */
const PROCESS_BYTES = 200 * 2 ** 20;
const ANSWER_BYTES = 32 * 2 ** 20;

/**
 * A DuckDB in a process of its own, with no environment and one folder. Only a process can be stopped whatever it is
 * doing: DuckDB 2.0.0 neither heeds an interrupt nor counts memory while it folds a constant. It has one thread, so the
 * same query on the same rows breaks ties and adds floats in the same way.
 */
export class ConfinedDatabase {
  private readonly child: ChildProcess;
  private readonly ended: Promise<ChildAnswer>;
  private readonly inTurn = pLimit(1);

  constructor({ folder, memoryBytes, diskBytes, setup }: Confinement) {
    const settings: ChildSettings = {
      setup: sql`
        set TimeZone = 'UTC';
        set autoinstall_known_extensions = false;
        set autoload_known_extensions = false;
        set temp_directory = ${literal(joinPath(folder, 'spill'))};
        set memory_limit = ${literal(`${memoryBytes}B`)};
        set max_temp_directory_size = ${literal(`${diskBytes}B`)};
        set allowed_directories = [${literal(folder)}];
        set enable_external_access = false;
        ${setup};
        set lock_configuration = true`.compile().text,
      residentBytes: memoryBytes * 1.25 + PROCESS_BYTES,
      fileBytes: diskBytes,
      answerBytes: ANSWER_BYTES,
    };
    const driver = createRequire(import.meta.url).resolve('@duckdb/node-api');
    const script = `(${String(serveQueries)})(require(process.argv[1]), require('node:fs'), JSON.parse(process.argv[2]))`;
    this.child = spawn(process.execPath, ['-e', script, driver, JSON.stringify(settings)], {
      cwd: folder,
      // Node itself may need it to start.
      env: { LD_LIBRARY_PATH: process.env['LD_LIBRARY_PATH'] },
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.ended = new Promise((resolve) => {
      const end = (): void => resolve({ error: 'Process Error: it ended' });
      this.child.on('close', end).on('error', end);
    });
  }

  /** Runs a statement with no parameters. `output` is the file that it writes. */
  ask<T>(statement: Sql, output?: string): Promise<ConfinedAnswer<T>> {
    return this.inTurn(async () => {
      const answered = new Promise<ChildAnswer>((resolve) => this.child.once('message', resolve));
      this.child.send({ text: statement.compile().text, output }, () => undefined);
      const answer = await Promise.race([answered, this.ended]);
      this.child.removeAllListeners('message');
      return 'rows' in answer ? { rows: JSON.parse(answer.rows) as T[] } : answer;
    });
  }

  /** Stops it at once. What was asked and not answered gets an error. */
  async close(): Promise<void> {
    this.child.kill('SIGKILL');
    await this.ended;
  }
}
