import { createHash } from 'node:crypto';
import type { Config } from '#config';
import type { ChannelName, RouteFilter } from '#model';

/**
 * One destination. Items of the config that share a channel, a URL and headers are one route. So is each recipient of
 * e-mail, who is therefore retried, given up on and told of a resolution apart from the others.
 */
export interface Route {
  /** From the settings as they are written, so that a new value of a variable does not make a new route. */
  id: string;
  /** Of its first item in the config's `alerts`. */
  index: number;
  /** Which of that item's `to`. */
  recipient: number;
  channel: ChannelName;
  /** What messages and logs call it, such as `alerts[0] (slack)`. */
  label: string;
  /** It hears of a finding that matches any of them. */
  filters: RouteFilter[];
}

export function routesOf({ alerts }: Pick<Config, 'alerts'>): Route[] {
  const routes = new Map<string, Route>();
  for (const [index, { channel, url, headers = {}, to = [], secret: _, from: __, ...filter }] of alerts.entries()) {
    const addressees = to.length > 0 ? to.map((address) => [address]) : [[]];
    for (const [recipient, addressee] of addressees.entries()) {
      const id = digestOf([channel, url, headers, ...addressee]);
      const label = `alerts[${index}]${to.length > 1 ? `.to[${recipient}]` : ''} (${channel})`;
      const route = routes.get(id) ?? { id, index, recipient, channel, label, filters: [] };
      routes.set(id, { ...route, filters: [...route.filters, filter] });
    }
  }
  return [...routes.values()];
}

export function digestOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 24);
}
