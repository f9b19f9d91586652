import type { ReactNode } from 'react';
import { goTo, usePlace } from '../place.js';

interface ChoiceProps {
  /** Its name in the URL. */
  name: 'environment' | 'owner' | 'status' | 'action';
  label: string;
  /** What it shows while the URL has none. */
  all: string;
  options: [value: string, words: string][];
}

/** A filter that the URL holds. */
export function Choice({ name, label, all, options }: ChoiceProps): ReactNode {
  const place = usePlace();
  const chosen = place[name] ?? '';
  const offered = new Map([['', all], ...options]);
  if (!offered.has(chosen)) offered.set(chosen, chosen);
  return (
    <select
      aria-label={label}
      value={chosen}
      onChange={({ target }) => goTo({ ...place, [name]: target.value || undefined })}
    >
      {[...offered].map(([value, words]) => (
        <option key={value} value={value}>
          {words}
        </option>
      ))}
    </select>
  );
}
