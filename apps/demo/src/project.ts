import { existsSync } from 'node:fs';
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { Engine, name, sql, value } from '#engine';
import { DriftlineError, type RunDiff } from '#model';
import { readNativeRun } from '#ingest';
import { checkDescribedRun, type Context } from '#pipeline';
import { overwriteDelta } from './delta-writer.js';
import { demoNodes, type DemoRun } from './pipeline.js';

const MARKER = '.driftline-demo';
const WRITTEN = ['lake', '.driftline'];

/** Starts the demo of two runs afresh. Resolves to its config file. */
export function createDemoProject(folder: string): Promise<string> {
  const nodes = demoNodes('second').map((node) => {
    const { table, key, dependsOn } = node;
    return [node.name, { table, key, dependsOn, sql: sqlOf(node) }];
  });
  return resetDemoFolder(folder, { pipelines: { demo: { nodes: Object.fromEntries(nodes) } } });
}

/** Clears a folder that is new, empty or an earlier demo's, and writes the config. Resolves to that file. */
export async function resetDemoFolder(folder: string, config: object): Promise<string> {
  await mkdir(folder, { recursive: true });
  if (!existsSync(join(folder, MARKER)) && (await readdir(folder)).length > 0) {
    throw new DriftlineError('invalid_option', `${folder} holds other files. Give "driftline demo" a new folder.`);
  }
  await writeFile(join(folder, MARKER), '');
  for (const entry of WRITTEN) await rm(join(folder, entry), { recursive: true, force: true });
  await mkdir(join(folder, 'lake'));
  const file = join(folder, 'driftline.yaml');
  await writeFile(file, stringify(config, { aliasDuplicateObjects: false }));
  return file;
}

/** Checks a sound run, and then one with planted faults. Resolves to the second's report. */
export async function playTwoRuns(context: Context, folder: string): Promise<RunDiff> {
  await checkDescribedRun(context, await readNativeRun(await runDemoPipeline(folder, 'first')));
  return checkDescribedRun(context, await readNativeRun(await runDemoPipeline(folder, 'second')));
}

/** Runs the pipeline, overwriting its tables as a real one would. Resolves to the file that describes the run. */
async function runDemoPipeline(folder: string, run: DemoRun): Promise<string> {
  const nodes = demoNodes(run);
  await Engine.with({}, async (engine) => {
    for (const node of nodes) {
      const [relation, path] = [name(node.name), join(folder, node.table)];
      await engine.run(sql`create table ${relation} as from (${node.query}) order by all`);
      if (path.endsWith('.parquet')) await engine.run(sql`copy ${relation} to ${value(path)} (format parquet)`);
      else await overwriteDelta(engine, path, relation);
    }
  });
  const described = nodes.map((node) => ({ name: node.name, sql: sqlOf(node) }));
  const file = join(folder, 'run.json');
  await writeFile(file, JSON.stringify({ pipeline: 'demo', nodes: described }, null, 2));
  return file;
}

/** The queries of the input nodes stand in for data that arrives from outside, and are not the pipeline's logic. */
function sqlOf({ dependsOn, query }: ReturnType<typeof demoNodes>[number]): string | undefined {
  return dependsOn.length > 0 ? query.compile().text : undefined;
}
