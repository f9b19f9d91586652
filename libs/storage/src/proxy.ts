import type { Agent } from 'node:http';
import { DriftlineError } from '#model';

export interface Agents {
  httpAgent: Agent;
  httpsAgent: Agent;
}

const PROXY_VARIABLE = /^(https?|all)_proxy$/i;
let direct: Promise<Agents> | undefined;
let proxied: Promise<Agents> | undefined;

/** Agents for `node:http` and `node:https` that heed HTTPS_PROXY, HTTP_PROXY and NO_PROXY. */
export async function httpAgents(): Promise<Agents> {
  const variables = proxyVariables();
  for (const name of variables) {
    const url = process.env[name] ?? '';
    // The value can hold a password.
    if (!/^(https?|socks\w*):\/\//i.test(url) || !URL.canParse(url))
      throw new DriftlineError('invalid_config', `${name} is not a URL. Write it as http://user:password@host:port.`);
  }
  return variables.length === 0 ? (direct ??= directAgents()) : (proxied ??= proxyAgents());
}

/** The names of those that are set. */
export function proxyVariables(): string[] {
  return Object.keys(process.env).filter((name) => PROXY_VARIABLE.test(name) && process.env[name]);
}

async function directAgents(): Promise<Agents> {
  const [http, https] = [await import('node:http'), await import('node:https')];
  return { httpAgent: new http.Agent({ keepAlive: true }), httpsAgent: new https.Agent({ keepAlive: true }) };
}

async function proxyAgents(): Promise<Agents> {
  const [{ ProxyAgent }, { checkServerIdentity }] = [await import('proxy-agent'), await import('node:tls')];
  function agentOf(keepAlive: boolean): Agent {
    const agent = new ProxyAgent({ keepAlive });
    const { getProxyForUrl } = agent;
    agent.getProxyForUrl = (url, request) => (isInExemptDomain(url) ? '' : getProxyForUrl(url, request));
    // https-proxy-agent 7 drops a host that is an IP address, and Node then wants a certificate for the proxy's name.
    const connect = agent.connect.bind(agent);
    agent.connect = (request, options) => {
      const { host = '' } = options;
      if (options.secureEndpoint) options.checkServerIdentity = (_, given) => checkServerIdentity(host, given);
      return connect(request, options);
    };
    return agent;
  }
  // proxy-agent 6 addresses a plain request to the proxy only when it opens a connection.
  return { httpAgent: agentOf(false), httpsAgent: agentOf(true) };
}

/** For curl and the clouds' own tools, `example.com` in NO_PROXY covers its subdomains. For proxy-agent 6 it does not. */
function isInExemptDomain(url: string): boolean {
  const domains = (process.env.no_proxy || process.env.NO_PROXY || '').toLowerCase().match(/[^,\s]+/g) ?? [];
  return domains.some((domain) => `.${new URL(url).hostname}`.endsWith(domain.replace(/^\.?/, '.')));
}
