import type * as DuckDB from '@duckdb/node-api';
import type fs from 'node:fs';

export interface ChildSettings {
  /** Statements that are run before any request. */
  setup: string;
  /** The process ends itself past these. */
  residentBytes: number;
  fileBytes: number;
  answerBytes: number;
}

export interface ChildRequest {
  text: string;
  /** The file that the statement writes. */
  output?: string;
}

export type Excess = 'memory' | 'size';

/** `rows` is JSON text. */
export type ChildAnswer = { rows: string } | { error: string } | { excess: Excess };

/**
 * The whole program of a confined DuckDB's process. That runs this function's text, so it may use nothing outside
 * itself. Queries run on other threads, which leaves this one free to watch them.
 */
export function serveQueries(duckdb: typeof DuckDB, { statSync }: typeof fs, settings: ChildSettings): void {
  // An ordinary exit would wait for the query.
  const die = (): void => void process.kill(process.pid, 'SIGKILL');
  const answer = (message: ChildAnswer, then?: () => void): void => void process.send?.(message, () => then?.());
  let output: string | undefined;
  process.on('disconnect', die);
  setInterval(() => {
    const written = output === undefined ? 0 : (statSync(output, { throwIfNoEntry: false })?.size ?? 0);
    if (process.memoryUsage.rss() > settings.residentBytes) answer({ excess: 'memory' }, die);
    else if (written > settings.fileBytes) answer({ excess: 'size' }, die);
  }, 20);

  const opening = duckdb.DuckDBInstance.create(':memory:', { threads: '1' }).then(async (instance) => {
    const connection = await instance.connect();
    await connection.run(settings.setup);
    return connection;
  });
  opening.catch(() => undefined);
  process.on('message', (request: ChildRequest) => {
    output = request.output;
    opening
      .then(async (connection) => JSON.stringify((await connection.runAndReadAll(request.text)).getRowObjectsJson()))
      .then(
        (rows) => answer(rows.length > settings.answerBytes ? { excess: 'size' } : { rows }),
        (error: Error) => answer({ error: error.message.slice(0, 2000) }),
      );
  });
}
