import { Counter, Gauge, Registry } from 'prom-client';

/** What this process is and uses. prom-client's default metrics would sample the event loop of an idle service. */
export function processMetrics(roles: readonly string[], topics: ReadonlyMap<string, boolean>): Promise<string> {
  const registry = new Registry();
  const registers = [registry];
  const up = new Gauge({
    name: 'driftline_role_up',
    help: '1 for each role that this process has.',
    labelNames: ['role'],
    registers,
  });
  for (const role of roles) up.set({ role }, 1);
  const stalled = new Gauge({
    name: 'driftline_consumer_stalled',
    help: '1 while this process keeps failing to read a Kafka topic, or one of its partitions.',
    labelNames: ['topic'],
    registers,
  });
  for (const [topic, isStalled] of topics) stalled.set({ topic }, Number(isStalled));
  const { user, system } = process.cpuUsage();
  const cpu = new Counter({ name: 'process_cpu_seconds_total', help: 'User and system CPU time.', registers });
  cpu.inc((user + system) / 1e6);
  const memory = new Gauge({ name: 'process_resident_memory_bytes', help: 'Resident memory.', registers });
  memory.set(process.memoryUsage.rss());
  return registry.metrics();
}
