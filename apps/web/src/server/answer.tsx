import { skipToken, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { codeOf, formatNumber, type Page } from '#model';
import { Pager } from '../parts/data-table.js';
import { Failure, Loading } from '../parts/states.js';
import { request } from './api.js';
import { SignIn } from './sign-in.js';

const PENDING_MS = 700;
const LIVE_MS = 15_000;

const isPending = (answer: unknown): boolean => (answer as { status?: string } | undefined)?.status === 'pending';

/**
 * A route's answer. It is asked again while it is pending, and with `live` for as long as it is shown.
 * With `once` it is read afresh when it is first shown, and stays as it is.
 */
export function useAnswer<T>(
  url: string | undefined,
  { live = false, keep = false, once = false } = {},
): UseQueryResult<T> {
  return useQuery<T>({
    queryKey: [url],
    queryFn:
      url === undefined ? skipToken : async ({ signal }) => (await request(url, { signal })).json() as Promise<T>,
    refetchInterval: ({ state }) => (isPending(state.data) ? PENDING_MS : live && LIVE_MS),
    ...(once && { gcTime: 0, staleTime: Infinity }),
    placeholderData: (earlier) => (keep ? earlier : undefined) as undefined,
  });
}

interface AnswerProps<T> {
  of: UseQueryResult<T>;
  /** What is said while workers are at it. */
  pending?: string;
  children: (answer: T) => ReactNode;
}

/** The answer, or why there is none yet. One that could not be read again stays, under the reason. */
export function Answer<T>({ of: { data, error, refetch }, pending, children }: AnswerProps<T>): ReactNode {
  if (codeOf(error) === 'unauthorized') return <SignIn />;
  const isReady = data !== undefined && !isPending(data);
  return (
    <>
      {error && <Failure error={error} retry={refetch} />}
      {isReady && children(data)}
      {!isReady && !error && (
        <Loading>{data ? `${pending} If this lasts, see that a worker is running.` : 'Loading…'}</Loading>
      )}
    </>
  );
}

type Listing = Page<unknown> & { total?: number };

interface PagedProps<T> {
  url: string;
  size: number;
  live?: boolean;
  pending?: string;
  children: (page: T) => ReactNode;
}

/** One page of a list at a time, by the server's cursors. */
export function Paged<T extends Listing>(props: PagedProps<T>): ReactNode {
  // A cursor holds only for the list that gave it.
  return <Pages key={props.url} {...props} />;
}

function Pages<T extends Listing>({ url, size, live, pending, children }: PagedProps<T>): ReactNode {
  const [cursors, setCursors] = useState<string[]>([]);
  const last = cursors.at(-1);
  const cursor = last === undefined ? '' : `&cursor=${encodeURIComponent(last)}`;
  const turnTo = (next: string | null): (() => void) | undefined =>
    next === null ? undefined : () => setCursors([...cursors, next]);
  const answer = useAnswer<T>(`${url}&limit=${size}${cursor}`, { live, keep: true });
  const first = cursors.length * size;
  return (
    <Answer of={answer} pending={pending}>
      {(page) => (
        <>
          {children(page)}
          {(page.next !== null || first > 0) && (
            <Pager
              text={`${formatNumber(first + 1)}–${formatNumber(first + page.items.length)}${page.total ? ` of ${formatNumber(page.total)}` : ''}`}
              back={first > 0 ? () => setCursors(cursors.slice(0, -1)) : undefined}
              forward={answer.isPlaceholderData ? undefined : turnTo(page.next)}
            />
          )}
        </>
      )}
    </Answer>
  );
}
