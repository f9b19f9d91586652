import { createServer, IncomingMessage, ServerResponse, type Server } from 'node:http';
import type { Express } from 'express';

/**
 * A server whose requests and responses are born with Express's prototypes. Express otherwise changes the prototypes
 * of each, which V8 pays for with slow property access and frequent full collections.
 */
export function serverFor(express: Express): Server {
  class Request extends IncomingMessage {}
  class Response extends ServerResponse<Request> {}
  express.request = Object.setPrototypeOf(Request.prototype, express.request);
  express.response = Object.setPrototypeOf(Response.prototype, express.response);
  return createServer({ IncomingMessage: Request, ServerResponse: Response as typeof ServerResponse }, express);
}
