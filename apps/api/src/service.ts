import type { OpenAPIObject } from '@nestjs/swagger';
import type { Runtime } from '#pipeline';
import type { Settings } from './settings.js';

/** What the routes of one listener share. It is a class so that Nest can inject it. */
export abstract class Service {
  abstract readonly runtime: Runtime;
  abstract readonly settings: Settings;
  /** Whether this process serves the API, or only its probes and metrics. */
  abstract readonly api: boolean;
  abstract isClosing(): boolean;
  abstract document(): OpenAPIObject;
}
