import type { Admin } from 'kafkajs';
import { DriftlineError, messageOf, TOPICS, type Topic } from '#model';
import type { Link } from './link.js';
import { refusalsOf } from './refusals.js';
import type { KafkaSettings } from './settings.js';

export const topicName = ({ prefix }: KafkaSettings, topic: Topic): string => prefix + topic;

/** A topic as the brokers know it, and the group that reads it. */
export interface Source {
  topic: string;
  groupId: string;
}

/** A group for each topic, so that one topic's long handler delays no other's rebalance. */
export function ownSource(settings: KafkaSettings, name: Topic): Source {
  const topic = topicName(settings, name);
  return { topic, groupId: `${topic}.consumers` };
}

export function externalSource({ prefix }: KafkaSettings, topic: string): Source {
  return { topic, groupId: `${prefix}driftline.${topic}.consumers` };
}

/** Creates those that are missing. Where they all exist, it needs no right to create any. */
export function ensureTopics(
  link: Link,
  names: readonly string[] = Object.values(TOPICS).map((topic) => topicName(link.settings, topic)),
): Promise<void> {
  const { settings } = link;
  return link.withAdmin(async (admin) => {
    const existing = await admin.listTopics();
    const missing = names.filter((name) => !existing.includes(name));
    if (missing.length > 0) await createTopics(admin, settings, missing);
  });
}

async function createTopics(admin: Admin, settings: KafkaSettings, names: string[]): Promise<void> {
  const { partitions: numPartitions, replication: replicationFactor } = settings;
  try {
    // On KRaft, kafkajs's wait for leaders can fail on a topic that the broker has yet to hear of.
    await admin.createTopics({
      waitForLeaders: false,
      topics: names.map((topic) => ({ topic, numPartitions, replicationFactor })),
    });
  } catch (cause) {
    const reason = [...new Set(refusalsOf(cause))].join(', ') || messageOf(cause);
    const advice = 'Create them, or check the rights of this user and DRIFTLINE_KAFKA_REPLICATION.';
    throw new DriftlineError('topics_missing', `Cannot create the topics ${names.join(', ')} (${reason}). ${advice}`, {
      cause,
    });
  }
}

/**
 * Rejects while a partition has no leader, as in a topic's first moments. A whole batch would be sent again for
 * one such partition, and so repeat the messages of the others.
 */
export function requireLeaders(link: Link): Promise<void> {
  return link.withAdmin(async (admin) => {
    for (const topic of Object.values(TOPICS)) await admin.fetchTopicOffsets(topicName(link.settings, topic));
  });
}

/** How many of a topic's messages its group has yet to acknowledge. */
export async function groupLag(admin: Admin, { topic: name, groupId }: Source): Promise<number> {
  if (!(await admin.listTopics()).includes(name)) return 0;
  const [committed] = await admin.fetchOffsets({ groupId, topics: [name] });
  const next = new Map(committed?.partitions.map(({ partition, offset }) => [partition, Number(offset)]));
  // A group that has committed nothing has the offset -1, and starts at the oldest message that Kafka still has.
  return (await admin.fetchTopicOffsets(name)).reduce(
    (sum, { partition, low, high }) =>
      sum + Math.max(0, Number(high) - Math.max(Number(low), next.get(partition) ?? 0)),
    0,
  );
}
