import { createReadStream } from 'node:fs';
import { text } from 'node:stream/consumers';
import { DriftlineError, messageOf } from '#model';

/** The start of a file, which tells its format. One that cannot be read may be a run, so it is never passed over. */
export function openingOf(file: string, bytes: number): Promise<string> {
  return text(createReadStream(file, { end: bytes })).catch((cause: unknown) => cannotRead(file, cause));
}

export function cannotRead(path: string, cause: unknown): never {
  throw new DriftlineError('invalid_run', `Cannot read ${path}: ${messageOf(cause)}.`, { cause });
}
