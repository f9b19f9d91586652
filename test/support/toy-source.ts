import { readFile } from 'node:fs/promises';
import { join, literal, sql } from '#engine';
import type { PinnedFile, TablePin } from '#model';
import type { Source } from '#sources';
import { resolveLocation, statObject } from '#storage';

/** A whole format: a file `*.toy` has a word on each line, and its table has the columns `id` and `word`. */
export const toy: Source<TablePin & { files: [PinnedFile] }> = {
  format: 'toy',
  noun: 'toy',
  keeps: 'copy',
  types: 'declared',
  rowsIn: 'text',
  writesAtomically: false,

  async pin(_, reference, { baseFolder = '.' }) {
    const uri = reference.endsWith('.toy') && resolveLocation(baseFolder, reference);
    const info = uri && (await statObject(uri));
    if (!uri || !info) return undefined;
    return { format: 'toy', uri, files: [{ path: 'words', location: uri, bytes: info.bytes, stamp: info.stamp }] };
  },

  async open(_, pin) {
    const [file] = pin.files;
    const words = (await readFile(file.location, 'utf8')).split('\n');
    const rows = join(words.map((word, index) => sql`(${literal(index + 1)}::bigint, ${literal(word)})`));
    return {
      pin,
      columns: [
        { name: 'id', type: { kind: 'integer', bits: 64, signed: true } },
        { name: 'word', type: { kind: 'text' } },
      ],
      files: [{ ...file, rows: words.length }],
      rows: words.length,
      bytes: file.bytes,
      warnings: [],
      relation: ({ files, position } = {}) => sql`(
        select c0, c1 ${position ? sql`, c0 - 1 as position` : sql``} from (values ${rows}) words(c0, c1)
        ${files?.length === 0 ? sql`where false` : sql``})`,
    };
  },
};
