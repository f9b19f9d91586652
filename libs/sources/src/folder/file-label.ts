import { basename } from 'node:path';
import type { TablePin } from '#model';
import { resolveLocation } from '#storage';

/** What to call a table's file in a message: where the user has it, even when a copy is being read. */
export function fileLabel(pin: TablePin, path: string): string {
  const isOneFile = pin.files?.length === 1 && basename(pin.uri) === path;
  return isOneFile ? pin.uri : resolveLocation(pin.uri, path);
}
