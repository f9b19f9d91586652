import { QueryClient } from '@tanstack/react-query';
import { codeOf, DEFAULT_ENVIRONMENT, DriftlineError, type Place } from '#model';

export type Scope = Required<Pick<Place, 'pipeline' | 'environment'>>;
export type Query = Record<string, string | number | undefined>;

const TOKEN = 'driftline.token';

export const client = new QueryClient({
  // A server on this machine answers when the browser is offline too.
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});

/** The key of the query for who is signed in. */
export const ME = 'v1/me';

/** A message says that somebody has signed in or out, or that their session has ended. */
const otherTabs = new BroadcastChannel('driftline.session');
otherTabs.addEventListener('message', () => void client.resetQueries());

export const scopeOf = ({ pipeline = '', environment = DEFAULT_ENVIRONMENT }: Place): Scope => ({
  pipeline,
  environment,
});

/** A route with its query. It is relative, so that it holds under a proxy's path. */
export function urlOf(parts: string[], query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, text]) => (text === undefined ? [] : [[name, String(text)]]));
  return `v1/${parts.map(encodeURIComponent).join('/')}?${new URLSearchParams(given).toString()}`;
}

export function pipelineUrl({ pipeline, environment }: Scope, parts: string[], query: Query = {}): string {
  return urlOf(['pipelines', pipeline, ...parts], { environment, ...query });
}

/** Throws a `DriftlineError` with the code and the words of the server's problem document. */
export async function request(url: string, init: RequestInit = {}): Promise<Response> {
  const token = localStorage.getItem(TOKEN);
  const headers = { 'Content-Type': 'application/json', ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(url, { ...init, headers }).catch((cause: unknown) => {
    throw new DriftlineError('unreachable', 'The server does not answer. See that "driftline serve" is running.', {
      cause,
    });
  });
  if (response.ok) return response;
  if (!response.headers.get('Content-Type')?.includes('problem+json'))
    throw new DriftlineError(
      'unreachable',
      `A proxy answered with ${response.status}. See that it reaches "driftline serve".`,
    );
  const { code, detail } = (await response.json()) as { code: string; detail: string };
  if (code === 'unauthorized' && client.getQueryData([ME]) !== undefined) forgetAll();
  throw new DriftlineError(code, detail);
}

export const hasToken = (): boolean => localStorage.getItem(TOKEN) !== null;

export function keepToken(token: string): void {
  localStorage.setItem(TOKEN, token);
  forgetAll();
}

/** A token that is kept would win over the session. */
export function signInWithProvider(): void {
  localStorage.removeItem(TOKEN);
  location.assign(urlOf(['session', 'start'], { fragment: location.hash.slice(1) }));
}

/** Throws if a session could not be ended on the server, where it would otherwise live on unseen. */
export async function signOut(): Promise<void> {
  await request('v1/session', { method: 'DELETE' }).catch((error: unknown) => {
    if (!hasToken() && codeOf(error) !== 'unauthorized') throw error;
  });
  localStorage.removeItem(TOKEN);
  forgetAll();
}

/** Every tab drops what it has read, and asks again who is signed in. */
function forgetAll(): void {
  otherTabs.postMessage(null);
  void client.resetQueries();
}
