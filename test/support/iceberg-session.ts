import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

export const pyiceberg = process.env['TEST_PYICEBERG_PYTHON'];

/** One pyiceberg for a suite. The function runs Python on the latest `table`, and gives its snapshots' ids, oldest first. */
export function usePyiceberg() {
  const start = () => {
    const child = spawn(pyiceberg!, [join(import.meta.dirname, 'iceberg-session.py'), tmpdir()], {
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    return { child, ended: once(child, 'exit'), answers: createInterface(child.stdout)[Symbol.asyncIterator]() };
  };
  let session: ReturnType<typeof start> | undefined;
  afterAll(async () => {
    session?.child.stdin.end();
    await session?.ended;
  });
  return async (...statements: string[]): Promise<string[]> => {
    session ??= start();
    session.child.stdin.write(`${JSON.stringify(statements.join('\n'))}\n`);
    const { ids, error } = JSON.parse((await session.answers.next()).value);
    if (error) throw new Error(error);
    return ids;
  };
}
