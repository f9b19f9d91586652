import type { Alert, RouteConfig } from '#model';
import type { Outcome } from '../retry.js';
import type { Route } from '../routes.js';

export interface Channel {
  /** The settings that it takes beside `url`. */
  takes: readonly ChannelSetting[];
  /** Checks a route's settings, and connects to nothing. */
  endpoint(settings: RouteSettings): Endpoint;
  /** The least time between two messages to one endpoint. */
  spacingMs: number;
  /** The most messages that one endpoint takes within a time. */
  quota?: { messages: number; withinMs: number };
  /** How long an attempt may take, where the usual time is too short. */
  timeoutMs?: number;
  /** Set for a receiver that must hear of a standing incident again and again. */
  remindEveryMs?: number;
}

export const CHANNEL_SETTINGS = ['secret', 'headers', 'from', 'to'] as const;
export type ChannelSetting = (typeof CHANNEL_SETTINGS)[number];

export interface RouteSettings {
  route: Route;
  written: RouteConfig;
  /** Fills in a setting's variables and parses it. If it is absent, or `parse` throws, the error is `requirement`. */
  read: <T>(
    setting: (string | number)[],
    template: string | undefined,
    requirement: string,
    parse: (text: string) => T,
  ) => T;
}

/** Where a route's messages go. It holds secrets: none of it is stored, logged or put in an error. */
export interface Endpoint {
  /** One attempt. It never rejects, and fails as soon as `signal` aborts. */
  send(alert: Alert, attempt: { isReminder: boolean; signal: AbortSignal }): Promise<Outcome>;
}
