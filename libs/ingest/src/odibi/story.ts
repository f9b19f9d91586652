import JSON5 from 'json5';
import { z } from 'zod';
import { readText } from '#config';
import { DriftlineError, messageOf, NodeStatus, parseInput } from '#model';
import { openingOf } from '../opening.js';

const MAX_STORY_BYTES = 200 * 2 ** 20;
const OPENING = /^\s*\{\s*"pipeline_name"\s*:/;

export const Settings = z.record(z.string(), z.unknown());
export type Settings = z.infer<typeof Settings>;

const Time = z.iso.datetime({ offset: true, local: true });

const StoryNode = z.object({
  node_name: z.string(),
  status: NodeStatus,
  duration: z.number().nonnegative().nullish(),
  rows_written: z.int().nonnegative().nullish().catch(null),
  error_message: z.string().nullish(),
  executed_sql: z.array(z.string()).nullish(),
  transformation_stack: z.array(z.string().nullable()).nullish(),
  config_snapshot: Settings.nullish(),
  source_files: z.array(z.string()).nullish(),
});
export type StoryNode = z.infer<typeof StoryNode>;

/** Only what is listed here is kept, so the story's sample rows go no further. */
const Story = z.object({
  pipeline_name: z.string(),
  run_id: z.string(),
  started_at: Time,
  completed_at: Time,
  nodes: z.array(StoryNode),
  graph_data: z
    .object({
      nodes: z.array(z.object({ id: z.string(), is_external: z.boolean().nullish() })),
      edges: z.array(z.object({ source: z.string(), target: z.string(), source_pipeline: z.string().nullish() })),
    })
    .nullish(),
  git_info: z.object({ commit: z.string().nullish() }).nullish(),
});
export type Story = z.infer<typeof Story> & { file: string };

/** Gives undefined for a file that does not open as a story does, such as one under `lineage/`. */
export async function readStory(file: string): Promise<Story | undefined> {
  if (!OPENING.test(await openingOf(file, 256))) return undefined;
  const text = await readText(file, 'invalid_run', MAX_STORY_BYTES);
  let input: unknown;
  try {
    // Python writes bare NaN and Infinity, which JSON5 has and JSON lacks.
    input = JSON5.parse(text);
  } catch (cause) {
    const message = `The Odibi story ${file} is cut short or is not JSON (${messageOf(cause)}). Wait for the run to end, or remove the file.`;
    throw new DriftlineError('invalid_run', message, { cause });
  }
  return { ...parseInput(Story, input, ({ message }) => invalidStory(file, message)), file };
}

export function invalidStory(file: string, complaint: string): DriftlineError {
  return new DriftlineError('invalid_run', `${file} is not a story as Odibi 3 writes it: ${complaint}`);
}

export function isSettings(value: unknown): value is Settings {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export const settingsOf = (value: unknown): Settings => (isSettings(value) ? value : {});
export const itemsOf = (value: unknown): unknown[] => [value ?? []].flat();
export const textOf = (value: unknown): string | undefined => (typeof value === 'string' && value ? value : undefined);
export const textsOf = (value: unknown): string[] => itemsOf(value).flatMap((item) => textOf(item) ?? []);
