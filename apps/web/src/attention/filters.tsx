import { useEffect, useRef, type ReactNode } from 'react';
import { AttentionStatus, formatNumber, fragmentOf, type AttentionPage } from '#model';
import { STATUSES } from '../parts/badge.js';
import { Choice } from '../parts/choice.js';
import { goTo, placeNow, renameTo, usePlace } from '../place.js';
import { PRESSING } from './standing.js';

const TYPING_MS = 200;

/** How many pipelines have each status. Choosing one shows only those, and choosing it again shows all. */
export function Counts({ counts }: Pick<AttentionPage, 'counts'>): ReactNode {
  const place = usePlace();
  const chosen = place.status?.split(',') ?? [];
  const offered = AttentionStatus.options.filter(
    (status) => counts[status] > 0 || [...PRESSING, 'ok', ...chosen].includes(status),
  );
  return (
    <nav className="tallies" aria-label="Status">
      {offered.map((status) => {
        const { word, Icon } = STATUSES[status];
        const isChosen = chosen.includes(status);
        const href = fragmentOf({ ...place, limit: undefined, status: isChosen ? undefined : status });
        return (
          <a key={status} className={counts[status] > 0 ? status : 'none'} href={href} aria-current={isChosen}>
            <strong>{formatNumber(counts[status])}</strong>{' '}
            <span>
              <Icon />
              {word}
            </span>
          </a>
        );
      })}
    </nav>
  );
}

export function Filters({ owners, environments }: Pick<AttentionPage, 'owners' | 'environments'>): ReactNode {
  const { search, owner, environment, status } = usePlace();
  const wordsOf = (names: string[]): [string, string][] => names.map((name) => [name, name]);
  return (
    <search className="filters">
      <SearchBox search={search} />
      {(environments.length > 1 || environment) && (
        <Choice name="environment" label="Environment" all="All environments" options={wordsOf(environments)} />
      )}
      {(owners.length > 0 || owner) && <Choice name="owner" label="Owner" all="All owners" options={wordsOf(owners)} />}
      {(search ?? owner ?? environment ?? status) && <a href={fragmentOf({})}>Clear</a>}
    </search>
  );
}

/** The URL follows the box once the typing pauses. One search is one step for the back button. */
function SearchBox({ search = '' }: { search?: string }): ReactNode {
  const box = useRef<HTMLInputElement>(null);
  const sent = useRef(search);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => {
    if (box.current && search !== sent.current) box.current.value = sent.current = search;
  }, [search]);
  useEffect(() => () => clearTimeout(timer.current), []);
  const send = (text: string): void => {
    const place = placeNow();
    sent.current = text;
    (place.search && text ? renameTo : goTo)({ ...place, limit: undefined, search: text || undefined });
  };
  return (
    <input
      ref={box}
      type="search"
      aria-label="Search"
      placeholder="Search pipelines"
      defaultValue={search}
      onChange={({ target }) => {
        clearTimeout(timer.current);
        timer.current = setTimeout(() => send(target.value.trim()), TYPING_MS);
      }}
    />
  );
}
