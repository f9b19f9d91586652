import { useMutation, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { Fragment, useEffect, useState, type ReactNode } from 'react';
import { codeOf, maySome, type Caller, type SignInFault } from '#model';
import { Empty, Failure, Loading } from '../parts/states.js';
import { hasToken, keepToken, ME, request, signInWithProvider, signOut } from './api.js';

const RECHECK_MS = 60_000;
const SOONEST_MS = 1000;

const read = async <T,>(url: string): Promise<T> => (await request(url)).json() as Promise<T>;

/** Only `SignedIn` asks again, so that a part which appears costs no request. */
const ME_QUERY = { queryKey: [ME], queryFn: () => read<Caller>(ME), refetchOnMount: false, retryOnMount: false };

const useMe = (): UseQueryResult<Caller> => useQuery(ME_QUERY);

/** Undefined until the server has said who it is. */
export const useCaller = (): Caller | undefined => useMe().data;

/** Its children, for as long as the server knows the caller. A hidden tab too asks again when the session is due to end. */
export function SignedIn({ children }: { children: ReactNode }): ReactNode {
  const me = useQuery({
    ...ME_QUERY,
    refetchInterval: ({ state: { data } }) => data !== undefined && recheckMs(data),
    refetchIntervalInBackground: true,
    refetchOnWindowFocus: ({ state }) => state.data !== undefined,
  });
  const { data: caller, error } = me;
  if (caller === undefined) {
    if (codeOf(error) === 'unauthorized') return <SignIn />;
    return error ? <Failure error={error} retry={me.refetch} /> : <Loading>Loading…</Loading>;
  }
  if (maySome(caller, 'read')) return <Fragment key={caller.name}>{children}</Fragment>;
  return (
    <Empty title={`${caller.name} may see no pipeline`}>
      Ask whoever runs this server for the role <code>read</code>, which its config gives under <code>access</code>.
    </Empty>
  );
}

function recheckMs({ until }: Caller): number {
  const leftMs = until === undefined ? Infinity : Date.parse(until) - Date.now();
  // This machine's clock may be far ahead of the server's.
  return leftMs < -RECHECK_MS ? RECHECK_MS : Math.min(RECHECK_MS, Math.max(SOONEST_MS, leftMs));
}

/** Who is signed in, and the way out. */
export function Account(): ReactNode {
  const caller = useCaller();
  const { mutate, error } = useMutation({ mutationFn: signOut });
  if (caller === undefined || caller.via === 'loopback') return null;
  return (
    <>
      <span className="muted account">{caller.name}</span>
      <button className="plain" onClick={() => mutate()}>
        Sign out
      </button>
      {error && <span role="alert">You are still signed in. {error.message}</span>}
    </>
  );
}

const FAULTS: Record<SignInFault, string> = {
  unreachable: 'The server cannot reach the provider. Try again later, or use a token.',
  expired: 'That sign-in took too long, or began in another browser. Try again.',
  refused: "The provider did not sign you in. Try again; the server's log has the reason.",
};

export function SignIn(): ReactNode {
  const methods = useQuery({ queryKey: ['methods'], queryFn: () => read<{ oidc: boolean }>('v1/session/methods') });
  const [fault] = useState(() => new URLSearchParams(location.search).get('signIn'));
  const words = Object.entries(FAULTS).find(([code]) => code === fault)?.[1];
  useEffect(() => {
    if (fault !== null) history.replaceState(null, '', location.pathname + location.hash);
  }, [fault]);
  if (methods.isPending) return <Loading>Loading…</Loading>;
  const hasProvider = methods.data?.oidc === true;
  const title = hasProvider ? 'Sign in to Driftline' : 'This server needs a token';
  return (
    <form className="card narrow" action={(fields) => keepToken((fields.get('token') as string).trim())}>
      <h2>{hasToken() ? 'The server does not know that token' : title}</h2>
      {words && <Failure error={words} />}
      {hasProvider && (
        <button type="button" className="primary" onClick={signInWithProvider}>
          Continue with single sign-on
        </button>
      )}
      <p className="muted">
        {hasProvider ? 'Or paste' : 'Paste'} one of the server's tokens. This browser keeps it until you sign out.
      </p>
      <label>
        Token
        <input name="token" type="password" autoComplete="current-password" required pattern="\s*[!-~]+\s*" />
      </label>
      <div className="row end">
        <button className={hasProvider ? undefined : 'primary'}>Sign in</button>
      </div>
    </form>
  );
}
