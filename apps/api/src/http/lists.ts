import { Injectable } from '@nestjs/common';
import type { Response } from 'express';
import pLimit from 'p-limit';
import type { Page } from '#model';
import { shownTo } from '../access/without-values.js';
import { SharedReads } from '../shared-reads.js';
import { callerOf } from './caller.js';

/** Answers requests for a page of a list. Every dashboard asks for the same pages, so equal requests share one read. */
@Injectable()
export class Lists {
  private readonly reads = new SharedReads<string>();
  // More at once only wait for a core, and unevenly. They would also take the connections that a worker needs.
  private readonly inTurn = pLimit(4);

  /** `read` must depend on nothing of the request but its URL and the caller's grants. */
  async answer(response: Response, read: () => Promise<Page<unknown>>): Promise<void> {
    const caller = callerOf(response);
    const page = await this.reads.read(JSON.stringify([response.req.originalUrl, caller.grants]), () =>
      this.inTurn(async () => JSON.stringify(shownTo(caller, await read()))),
    );
    response.type('json').send(page);
  }
}
