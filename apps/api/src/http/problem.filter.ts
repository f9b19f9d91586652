import {
  BadRequestException,
  Catch,
  NotFoundException,
  type ArgumentsHost,
  type ExceptionFilter,
} from '@nestjs/common';
import type { Request, Response } from 'express';
import { isDatabaseAway } from '#history';
import { codeOf, DriftlineError, messageOf } from '#model';
import type { Logger } from 'pino';
import { Part } from '../../../core/src/index.js';
import { OpenApi } from '../openapi.js';
import { invalidUrl } from './observe-requests.js';
import { PROBLEM_TYPE, problemDocumentOf, Refusal, unavailable } from './problems.js';

/** Turns whatever a request throws into a problem document. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(
    @Part('logger') private readonly logger: Logger,
    @Part('signal') private readonly signal: AbortSignal,
    private readonly openApi: OpenApi,
  ) {}

  catch(thrown: unknown, host: ArgumentsHost): void {
    const request = host.switchToHttp().getRequest<Request>();
    const response = host.switchToHttp().getResponse<Response>();
    const error = this.explain(thrown, request);
    const problem = problemDocumentOf(error);
    const where = { method: request.method, path: request.path };
    if (problem.status === 500) this.logger.error({ ...where, err: thrown }, 'A request failed');
    if (problem.status === 503) this.logger.warn({ ...where, reason: messageOf(thrown) }, 'A request was put off');
    // A download that has begun can only be broken off, so that it is not taken for a whole one.
    if (response.headersSent) return void response.destroy();
    response.removeHeader('Content-Disposition');
    response.set(error instanceof Refusal ? error.headers : {});
    response.status(problem.status).type(PROBLEM_TYPE).json(problem);
  }

  private explain(thrown: unknown, request: Request): DriftlineError {
    if (codeOf(thrown) === 'store_full')
      return unavailable('store_full', "The history's disk is full. Try again later.");
    if (isDatabaseAway(thrown)) return unavailable('history_unavailable', 'The database does not answer. Try again.');
    if (thrown instanceof DriftlineError) return thrown;
    if (thrown instanceof NotFoundException) return this.unrouted(request);
    if (thrown instanceof BadRequestException) return invalidUrl();
    if (this.signal.aborted) return unavailable('shutting_down', 'The server is shutting down. Try again.');
    return new DriftlineError('internal', messageOf(thrown));
  }

  private unrouted({ method, path }: Request): DriftlineError {
    const allowed = Object.entries(this.openApi.document.paths)
      .filter(([pattern]) => new RegExp(`^${pattern.replaceAll(/\{\w+\}/g, '[^/]+')}/?$`).test(path))
      .flatMap(([, operations]) => Object.keys(operations).map((name) => name.toUpperCase()))
      .flatMap((name) => (name === 'GET' ? [name, 'HEAD'] : [name]))
      .join(', ');
    if (allowed === '')
      return new DriftlineError('route_not_found', `There is no route ${path}. The API's /openapi.json lists them.`);
    return new Refusal('method_not_allowed', `${path} takes ${allowed}, not ${method}.`, { Allow: allowed });
  }
}
