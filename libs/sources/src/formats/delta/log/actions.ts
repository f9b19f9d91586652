import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import { codeOf, messageOf } from '#model';
import { readObject } from '#storage';
import { corruptObject, missingObject } from './errors.js';
import { labelOf, type DeltaSource } from './source.js';

const NEWLINE = 10;

const Texts = z.record(z.string(), z.string().nullable());

/** A field that rows can be read without. Whoever uses it checks it. */
const Unchecked = z.unknown().optional();

const VectorDescriptor = z.object({
  storageType: z.string(),
  pathOrInlineDv: z.string(),
  offset: z.int().nonnegative().nullish(),
  sizeInBytes: z.int().nonnegative(),
  cardinality: z.int().nonnegative(),
});
export type VectorDescriptor = z.infer<typeof VectorDescriptor>;

const Protocol = z.object({ minReaderVersion: z.int(), readerFeatures: z.array(z.string()).nullish() });
export type Protocol = z.infer<typeof Protocol>;

const Metadata = z.object({
  id: z.string(),
  format: z.object({ provider: z.string().nullish() }).nullish(),
  schemaString: z.string().nullish(),
  partitionColumns: z.array(z.string()).nullish(),
  configuration: Texts.nullish(),
});
export type Metadata = z.infer<typeof Metadata>;

const FileAction = z.object({ path: z.string(), deletionVector: VectorDescriptor.nullish(), dataChange: Unchecked });

/** The actions and fields that a reader needs. The protocol has it ignore all others. */
const Action = z.object({
  add: FileAction.extend({
    partitionValues: Texts.nullish(),
    size: Unchecked,
    stats: Unchecked,
    stats_parsed: Unchecked,
  }).nullish(),
  remove: FileAction.nullish(),
  metaData: Metadata.nullish(),
  protocol: Protocol.nullish(),
  sidecar: z.object({ path: z.string() }).nullish(),
  /** Free-form: any writer may put anything here. */
  commitInfo: z.unknown().optional(),
});
export type Action = z.infer<typeof Action>;

/** The actions of a commit, or of a checkpoint in JSON. */
export async function readJsonActions(source: DeltaSource, path: string): Promise<Action[]> {
  const label = labelOf(source, path);
  const content = await readObject(source.locate(path)).catch((error: unknown) => {
    throw codeOf(error) === 'data_file_missing' ? missingObject(label) : error;
  });
  if (!isUtf8(content)) throw corruptObject(label, 'it is not UTF-8');
  const actions: Action[] = [];
  // Line by line, since a commit can be longer than any string.
  for (let [start, number] = [0, 1]; start < content.length; number++) {
    const end = content.indexOf(NEWLINE, start) + 1 || content.length;
    const line = content.toString('utf8', start, end);
    if (line.trim()) actions.push(parseAction(line, label, `line ${number}`));
    start = end;
  }
  if (actions.length === 0) throw corruptObject(label, 'it is empty');
  return actions;
}

export function parseAction(json: string, label: string, place: string): Action {
  let parsed;
  try {
    const action: unknown = JSON.parse(json);
    if (isPlainAdd(action)) return action;
    parsed = Action.safeParse(action);
  } catch (cause) {
    throw corruptObject(label, `${place} is cut short or is not JSON (${messageOf(cause)})`, cause);
  }
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw corruptObject(label, `${place} has no valid ${issue?.path.join('.') || 'action'}`, parsed.error);
}

/** Nearly every line of a long log adds a file with no deletion vector. Those are checked without zod, which copies. */
function isPlainAdd(action: unknown): action is Action {
  const add = (action as Action | null)?.add;
  if (typeof add?.path !== 'string' || (add.deletionVector ?? null) !== null) return false;
  const values = add.partitionValues ?? {};
  return (
    Object.keys(action as Action).length === 1 &&
    typeof values === 'object' &&
    !Array.isArray(values) &&
    Object.values(values).every((text) => text === null || typeof text === 'string')
  );
}
