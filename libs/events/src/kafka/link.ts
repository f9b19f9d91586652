import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import kafkajs, { type Admin, type Kafka } from 'kafkajs';
import { addCodecs } from './codecs.js';
import { stopIdleTimer } from './idle-timer.js';
import type { KafkaSettings } from './settings.js';

stopIdleTimer();
addCodecs();

/** How long after its signal aborts a link may go on, to finish a request and leave its group. */
const GRACE_MS = 2500;
const KEEP_ALIVE_MS = 30_000;

/**
 * A kafkajs client that is used until something fails, and then replaced: a new one recovers sooner than kafkajs's own
 * retries do. It owns its sockets, because `disconnect` waits for every request, and joining a group can take minutes.
 */
export class Link {
  readonly kafka: Kafka;
  private readonly sockets = new Set<Socket>();
  private grace: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(
    readonly settings: KafkaSettings,
    private readonly signal: AbortSignal,
  ) {
    signal.throwIfAborted();
    signal.addEventListener('abort', this.closeSoon);
    this.kafka = new kafkajs.Kafka({
      clientId: 'driftline',
      brokers: settings.brokers,
      sasl: settings.sasl,
      socketFactory: ({ host, port, onConnect }) => this.openSocket(host, port, onConnect),
      connectionTimeout: 5000,
      requestTimeout: 15_000,
      retry: { retries: 2, initialRetryTime: 50, maxRetryTime: 200 },
      // Failures reach the caller, who logs each once.
      logLevel: kafkajs.logLevel.NOTHING,
    });
  }

  async withAdmin<T>(work: (admin: Admin) => Promise<T>): Promise<T> {
    const admin = this.kafka.admin();
    await admin.connect();
    const result = await work(admin);
    await admin.disconnect();
    return result;
  }

  /** Fails every request that is under way, and any later one. */
  close(): void {
    this.closed = true;
    this.signal.removeEventListener('abort', this.closeSoon);
    clearTimeout(this.grace);
    // kafkajs notices only a socket that ends or fails.
    for (const socket of this.sockets) socket.destroy(new Error('the brokers did not answer in time'));
  }

  private readonly closeSoon = (): void => {
    this.grace = setTimeout(() => this.close(), GRACE_MS);
  };

  private openSocket(host: string, port: number, onConnect: () => void): Socket {
    if (this.closed) throw new Error('the brokers did not answer in time');
    const { tls } = this.settings;
    const socket = tls
      ? connectTls({ ...tls, host, port, servername: isIP(host) ? undefined : host }, onConnect)
      : connect({ host, port }, onConnect);
    this.sockets.add(socket);
    socket.once('close', () => this.sockets.delete(socket));
    return socket.setKeepAlive(true, KEEP_ALIVE_MS).setNoDelay();
  }
}
