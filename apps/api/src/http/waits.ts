import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, Inject } from '@nestjs/common';
import type { Response } from 'express';
import { Part } from '../../../core/src/index.js';
import { SETTINGS, type Settings } from '../settings.js';

const FIRST_PAUSE_MS = 20;
const LONGEST_PAUSE_MS = 500;

/** Holds requests that have `?wait=`. It polls, as the work may end in any process. */
@Injectable()
export class Waits {
  private waiting = 0;

  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    @Part('signal') private readonly signal: AbortSignal,
  ) {}

  /**
   * Asks `again` while the state is pending. It gives the pending state when the time is up, the client has gone or
   * the server is closing, and at once if too many wait already.
   */
  async settle<T extends { status: string }>(
    response: Response,
    seconds: number,
    first: T,
    again: () => Promise<T>,
  ): Promise<T> {
    const deadline = Date.now() + (this.waiting < this.settings.maxWaits ? seconds * 1000 : 0);
    const mayWait = (): boolean => Date.now() < deadline && !response.closed && !this.signal.aborted;
    let state = first;
    this.waiting++;
    try {
      for (let pauseMs = FIRST_PAUSE_MS; state.status === 'pending' && mayWait(); pauseMs *= 1.3) {
        await sleep(Math.min(pauseMs, LONGEST_PAUSE_MS, deadline - Date.now()));
        state = await again();
      }
    } finally {
      this.waiting--;
    }
    if (state.status === 'pending') response.setHeader('Retry-After', '1');
    return state;
  }
}
