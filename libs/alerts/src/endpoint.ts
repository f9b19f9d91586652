import type { Config } from '#config';
import { DriftlineError, pathText } from '#model';
import { CHANNEL_SETTINGS, type Endpoint, type RouteSettings } from './channels/channel.js';
import { CHANNELS } from './channels/index.js';
import type { Route } from './routes.js';

/**
 * Fills in a route's variables and checks the result. An error names the setting and its line but never its value,
 * and has no cause, as the messages of causes quote their input.
 */
export function endpointOf(config: Config, route: Route, env: NodeJS.ProcessEnv): Endpoint {
  const written = config.alerts[route.index]!;
  const invalid = (setting: (string | number)[], complaint: string): DriftlineError => {
    const path = ['alerts', route.index, ...setting];
    return new DriftlineError('invalid_config', `${config.placeOf(path)}: ${pathText(path)} ${complaint}`);
  };
  const read: RouteSettings['read'] = (setting, template, requirement, parse) => {
    if (template === undefined) throw invalid(setting, requirement);
    const text = template.replaceAll(/\$\{(\w+)\}/g, (_, name: string) => {
      if (Object.hasOwn(env, name) && env[name]) return env[name];
      throw invalid(setting, `needs the environment variable ${name}, which is not set. Set it, or remove the route.`);
    });
    try {
      return parse(text.trim());
    } catch {
      throw invalid(setting, requirement);
    }
  };

  const channel = CHANNELS[route.channel];
  const foreign = CHANNEL_SETTINGS.find((name) => written[name] !== undefined && !channel.takes.includes(name));
  if (foreign) throw invalid([foreign], `is no setting of the channel "${route.channel}". Remove it.`);
  return channel.endpoint({ route, written, read });
}
