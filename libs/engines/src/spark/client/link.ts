import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Address } from './address.js';
import { arrowRows, type SparkValue } from './arrow-rows.js';
import { Channel } from './channel.js';
import { isBrokenConnection, isCallError, sparkError } from './faults.js';
import type { ArrowBatch } from './protocol.js';
import { SETTINGS } from './settings.js';

const CALL_TIMEOUT_MS = 30_000;
const RELEASE_TIMEOUT_MS = 5000;
/** A server that was never reached is more often a wrong address than a passing fault. */
const FIRST_PATIENCE_MS = 3000;
const CLEAN_UP_TIMEOUT_MS = 10_000;
const MAX_PAUSE_MS = 2000;

/** One session on the server, and the calls that survive a broken connection to it. */
export class Link {
  private readonly channel: Channel;
  private readonly identity: object;
  /** With this in a request, a restarted server refuses it. Otherwise it would begin a session without our settings. */
  private observed: { clientObservedServerSideSessionId: string } | undefined;

  constructor(
    private readonly address: Address,
    private readonly patienceMs: number,
    private readonly signal: AbortSignal | undefined,
  ) {
    this.channel = new Channel(address);
    this.identity = { sessionId: randomUUID(), userContext: { userId: address.userId }, clientType: 'driftline' };
  }

  async open(): Promise<void> {
    const pairs = Object.entries(SETTINGS).map(([key, value]) => ({ key, value }));
    const request = { ...this.identity, operation: { set: { pairs } } };
    const { serverSideSessionId } = await this.persist(Math.min(FIRST_PATIENCE_MS, this.patienceMs), () =>
      this.channel.call<{ serverSideSessionId: string }>('Config', request, CALL_TIMEOUT_MS, this.signal),
    );
    this.observed = { clientObservedServerSideSessionId: serverSideSessionId };
  }

  /** Runs a plan once. After a break it goes on from the last response, so no row is lost or doubled. */
  async execute(plan: object, signal: AbortSignal | undefined = this.signal): Promise<Record<string, SparkValue>[]> {
    const operation = { ...this.identity, ...this.observed, operationId: randomUUID() };
    const start = { ...operation, plan, requestOptions: [{ reattachOptions: { reattachable: true } }] };
    const batches: ArrowBatch[] = [];
    let lastResponseId: string | undefined;
    let state = 'unsent' as 'unsent' | 'sent' | 'complete';
    const follow = async (onAnswer: () => void): Promise<void> => {
      while (state !== 'complete') {
        const isFirst = state === 'unsent';
        state = 'sent';
        const responses = isFirst
          ? this.channel.stream('ExecutePlan', start, signal)
          : this.channel.stream('ReattachExecute', { ...operation, lastResponseId }, signal);
        try {
          for await (const { responseId, arrowBatch, resultComplete } of responses) {
            onAnswer();
            lastResponseId = responseId;
            if (arrowBatch) batches.push(arrowBatch);
            if (resultComplete) state = 'complete';
          }
          onAnswer();
        } catch (error) {
          const neverArrived =
            !isFirst && !lastResponseId && isCallError(error) && error.details.includes('OPERATION_NOT_FOUND');
          if (!neverArrived) throw error;
          state = 'unsent';
        }
      }
    };
    await this.persist(this.patienceMs, follow, signal);
    await this.tell('ReleaseExecute', { ...operation, releaseAll: {} });
    return arrowRows(batches);
  }

  /** Tries a plan for a short while, even after an abort. */
  async executeLast(plan: object): Promise<void> {
    await this.execute(plan, AbortSignal.timeout(CLEAN_UP_TIMEOUT_MS)).catch(() => undefined);
  }

  /** Stops whatever still runs, and frees the session's views. Spark 4.0 keeps the rows that they cached. */
  async close(): Promise<void> {
    if (this.observed) await this.tell('Interrupt', { ...this.identity, interruptType: 'INTERRUPT_TYPE_ALL' });
    await this.tell('ReleaseSession', this.identity);
    this.channel.close();
  }

  /** What cannot be released now, the server drops after its own timeout. */
  private async tell(method: string, request: object): Promise<void> {
    await this.channel.call(method, request, RELEASE_TIMEOUT_MS).catch(() => undefined);
  }

  /** Repeats `work` until the connection has been broken for `patienceMs` with no answer between. */
  private async persist<T>(
    patienceMs: number,
    work: (onAnswer: () => void) => Promise<T>,
    signal: AbortSignal | undefined = this.signal,
  ): Promise<T> {
    let brokenAt: number | undefined;
    for (;;) {
      try {
        return await work(() => (brokenAt = undefined));
      } catch (error) {
        signal?.throwIfAborted();
        if (!isCallError(error)) throw error;
        const brokenMs = performance.now() - (brokenAt ??= performance.now());
        if (!isBrokenConnection(error) || brokenMs >= patienceMs) throw sparkError(error, this.address);
        await sleep(Math.min(100 + brokenMs / 2, MAX_PAUSE_MS), undefined, { signal }).catch(() =>
          signal?.throwIfAborted(),
        );
      }
    }
  }
}
