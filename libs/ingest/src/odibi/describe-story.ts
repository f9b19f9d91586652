import { createHash } from 'node:crypto';
import { nodeLabel, parseInput, Run, type RunNode } from '#model';
import type { CommitTimes } from './commit-times.js';
import { locateOutput } from './locate.js';
import { logicOf } from './logic.js';
import { oneQueryOf } from './one-query.js';
import { outputOf } from './output.js';
import { hideVariables, templatesIn } from './placeholders.js';
import { pipelineOf, writtenNode, type Project } from './project.js';
import { invalidStory, settingsOf, textOf, textsOf, type Story, type StoryNode } from './story.js';
import { unrender, unrenderByContext } from './unrender.js';

/** The run that a story tells. It does not depend on which other stories are read with it. */
export async function describeStory(story: Story, project: Project, commits: CommitTimes): Promise<Run> {
  const ran = new Map(story.nodes.map((node) => [node.node_name, node]));
  const graph = story.graph_data;
  const listed = graph?.nodes.filter(({ is_external }) => !is_external).map(({ id }) => id) ?? [];
  const owner = textOf(pipelineOf(project, story.pipeline_name)?.owner ?? project.settings.owner);

  // An input such as `$sales.bronze_fx` is an edge from `bronze_fx` that names its pipeline.
  const inputOf = ({
    source,
    source_pipeline: pipeline,
  }: {
    source: string;
    source_pipeline?: string | null;
  }): string => (pipeline && pipeline !== story.pipeline_name ? nodeLabel(pipeline, source) : source);

  const nodes: RunNode[] = [];
  for (const name of new Set([...listed, ...ran.keys()])) {
    const node = ran.get(name);
    const inputs = graph
      ? graph.edges.filter(({ target }) => target === name).map(inputOf)
      : textsOf(node?.config_snapshot?.depends_on);
    const facts = node && factsOf(node, story, project);
    // A node that had nothing to write left its table at the version before.
    const commit = facts?.table ? await commits.lastBy(facts.table, Date.parse(story.completed_at)) : undefined;
    nodes.push({ name, status: 'skipped', dependsOn: [...new Set(inputs)], owner, ...facts, version: commit?.version });
  }

  const commit = textOf(story.git_info?.commit);
  const run = {
    pipeline: story.pipeline_name,
    // `run_id` is local time, to the second, which comes twice when the clocks go back.
    id: `${story.run_id}-${createHash('sha256').update(story.started_at).digest('hex').slice(0, 6)}`,
    startedAt: new Date(story.started_at).toISOString(),
    commit: commit === 'unknown' ? undefined : commit,
    partial: graph ? undefined : true,
    nodes,
  };
  return parseInput(Run, run, ({ message }) => invalidStory(story.file, message));
}

function factsOf(node: StoryNode, story: Story, project: Project): Partial<RunNode> {
  const { status, duration, config_snapshot: snapshot } = node;
  if (status === 'skipped') return { status };
  const durationMs = typeof duration === 'number' ? Math.round(duration * 1000) : undefined;
  const written = writtenNode(pipelineOf(project, story.pipeline_name), node.node_name);
  const hideAny = (text: string): string => {
    const all = templatesIn(project.settings);
    return hideVariables(unrenderByContext(text, written ? templatesIn(written) : all), all, project.variables);
  };
  if (status === 'failed') return { status, durationMs, error: hideAny(errorOf(node)) };

  const facts = { status, durationMs, rowsWritten: node.rows_written ?? undefined };
  if (!snapshot) return facts;
  const templates = templatesIn(written);
  const restore = written ? (text: string): string => unrenderByContext(text, templates) : hideAny;
  const output = outputOf(snapshot, settingsOf(project.settings.connections));
  const config = settingsOf(unrender(snapshot, written, restore));
  return {
    ...facts,
    ...logicOf(node, config),
    executedSql: oneQueryOf(node, config),
    ...(output && { ...locateOutput(output, project), key: output.key }),
  };
}

/** Odibi puts the cause between a heading and a long list of general advice. */
function errorOf({ error_message: message }: StoryNode): string {
  const text = message ?? 'Odibi gave no reason.';
  return (/^ {2}Error: (.+?)(?:\n {2}Type: |\n\n {2}Suggestions:|$(?![^]))/ms.exec(text)?.[1] ?? text).trim();
}
