import { z } from 'zod';
import { codeOf, DriftlineError } from '#model';
import { readObject } from '#storage';
import { readJsonActions } from '../actions.js';
import type { Totals } from './checkpoint-totals.js';
import type { FileFacts } from '../file-facts.js';
import { versionPath } from '../log-segment.js';
import { labelOf, type DeltaSource } from '../source.js';

const Transaction = z.object({ txnId: z.string().nullish() });
const Checksum = Transaction.extend({
  numFiles: z.int(),
  tableSizeBytes: z.int(),
  numDeletedRecordsOpt: z.int().nullish(),
  metadata: z.object({ id: z.string() }).nullish(),
});
type Checksum = z.infer<typeof Checksum>;

/**
 * Holds a version's files, those listed and those `counted`, against what its writer recorded, if it did. Nothing else
 * shows a commit that was cut at the end of a line. PROTOCOL.md, "Version Checksum File".
 */
export async function requireChecksum(
  source: DeltaSource,
  version: number,
  tableId: string,
  files: Pick<FileFacts, 'bytes' | 'deleted'>[],
  counted?: Totals,
): Promise<void> {
  // Asked for a key that is absent, S3 can answer that access is denied.
  if (!source.log.checksums.has(version)) return;
  const path = versionPath(version, 'crc');
  const checksum = await readChecksum(source, path);
  if (!checksum || (checksum.metadata?.id ?? tableId) !== tableId) return;
  const sumOf = (field: 'bytes' | 'deleted'): number =>
    files.reduce((sum, file) => sum + (file[field] ?? NaN), counted?.[field] ?? 0);
  const mismatch = [
    { what: 'files', found: files.length + (counted?.files ?? 0), recorded: checksum.numFiles },
    { what: 'bytes', found: sumOf('bytes'), recorded: checksum.tableSizeBytes },
    { what: 'deleted rows', found: sumOf('deleted'), recorded: checksum.numDeletedRecordsOpt },
  ].find(({ found, recorded }) => !Number.isNaN(found) && found !== (recorded ?? found));
  if (!mismatch || (await isLeftOver(source, version, checksum))) return;
  throw new DriftlineError(
    'corrupt_file',
    `The Delta log gives version ${version} ${mismatch.found} ${mismatch.what}, and its checksum ${labelOf(source, path)} ` +
      `says ${mismatch.recorded}. A commit or checkpoint up to that version was cut short or edited. Restore the log ` +
      'from a copy, or remove the checksum if the edit was meant.',
  );
}

/** The file is optional, so one that is damaged or was just cleaned up says nothing. */
async function readChecksum(source: DeltaSource, path: string): Promise<Checksum | undefined> {
  try {
    return Checksum.safeParse(JSON.parse((await readObject(source.locate(path))).toString())).data;
  } catch (error) {
    if (error instanceof SyntaxError || codeOf(error) === 'data_file_missing') return undefined;
    throw error;
  }
}

/** Whoever undoes a commit by deleting it leaves its checksum, beside the next commit to take that number. */
async function isLeftOver(source: DeltaSource, version: number, { txnId }: Checksum): Promise<boolean> {
  const commit = source.log.commits.get(version);
  if (!commit || !txnId) return false;
  const info = (await readJsonActions(source, commit.path)).find((action) => action.commitInfo)?.commitInfo;
  return Transaction.safeParse(info).data?.txnId !== txnId;
}
