import { pipeline } from 'node:stream/promises';
import { stringify } from 'csv-stringify';
import type { Response } from 'express';
import { readDifferingRows } from '#pipeline';
import type { History } from '#history';
import { codeOf, type DifferingRows } from '#model';
import { SHEET_OPTIONS, sheetOf } from '#report';
import { streamObject } from '#storage';

export const DOWNLOAD_TYPES = { csv: 'text/csv', jsonl: 'application/x-ndjson' };

interface Download {
  node: string;
  from: string;
  to: string;
  format: keyof typeof DOWNLOAD_TYPES;
}

/** Streams the kept rows. Where they were cut at the limit, the headers and the file's name say so. */
export async function downloadRows(
  response: Response,
  history: History,
  kept: DifferingRows,
  { node, from, to, format }: Download,
): Promise<void> {
  const truncated = kept.rows < kept.total;
  const name = `${node}-${from}-${to}`.replaceAll(/[^\p{L}\p{N}_-]+/gu, '_').slice(0, 100);
  response
    .attachment(`${name}${truncated ? `-first-${kept.rows}-of-${kept.total}` : ''}.${format}`)
    .type(DOWNLOAD_TYPES[format])
    .set({ 'Driftline-Total-Rows': String(kept.total), 'Driftline-Truncated': String(truncated) });
  try {
    if (format === 'csv') await pipeline(recordsOf(history, kept), stringify(SHEET_OPTIONS), response);
    else await pipeline(streamObject(history.snapshots.locationOf(kept.hash), 0), response);
  } catch (error) {
    // The client left.
    if (codeOf(error) !== 'ERR_STREAM_PREMATURE_CLOSE') throw error;
  }
}

async function* recordsOf(history: History, kept: DifferingRows): AsyncGenerator<unknown[]> {
  const sheet = sheetOf([kept.layout]);
  yield sheet.header;
  for await (const { row } of readDifferingRows(history, kept)) yield sheet.record(row);
}
