import { useEffect, useRef, useState, type ReactNode } from 'react';
import { typeName, type DiffMode, type Field } from '#model';
import { Failure } from '../parts/states.js';
import type { Options } from './engine/limits.js';

type Choice = 'key' | 'exclude' | 'mask';
type Amount = 'rtol' | 'atol' | 'decimals';

export type Settings = { mode: DiffMode } & Record<Choice, string[]> & Record<Amount, string>;

export const FIRST_SETTINGS: Settings = {
  mode: 'keyed',
  key: [],
  exclude: [],
  mask: [],
  rtol: '',
  atol: '',
  decimals: '',
};

const SHOWN_ROWS = 100;

const MODES: [DiffMode, title: string, meaning: string][] = [
  ['keyed', 'By key', 'Rows with one key, field by field.'],
  ['position', 'By position', 'Row n against row n.'],
  ['multiset', 'As whole rows', 'In any order, as added or removed.'],
];

/** The settings that apply to these columns. Names that were chosen for earlier files are left out. */
export function optionsOf(settings: Settings, columns: Field[]): Options {
  const names = new Set(columns.map(({ name }) => name));
  const chosen = (choice: Choice): string[] => settings[choice].filter((name) => names.has(name));
  const some = (list: string[]): string[] | undefined => (list.length > 0 ? list : undefined);
  const amount = (name: Amount): number | undefined => (settings[name] === '' ? undefined : Number(settings[name]));
  const key = settings.mode === 'keyed' ? chosen('key') : undefined;
  const decimals = amount('decimals');
  return {
    mode: settings.mode,
    key,
    exclude: some(chosen('exclude').filter((name) => !key?.includes(name))),
    mask: some(chosen('mask')),
    ...(decimals === undefined ? { rtol: amount('rtol'), atol: amount('atol') } : { decimals }),
    samples: SHOWN_ROWS,
  };
}

interface SettingsProps {
  /** Those that both files have. */
  columns: Field[];
  settings: Settings;
  onChange: (settings: Settings) => void;
}

export function SettingsFields(props: SettingsProps): ReactNode {
  const { columns, settings, onChange } = props;
  const { key, exclude, mask, rtol, atol, decimals } = optionsOf(settings, columns);
  const inUse = [exclude, mask, rtol, atol, decimals].filter((option) => option !== undefined).length;
  const folded = useRef<HTMLDetailsElement>(null);
  const [mistake, setMistake] = useState<string>();
  // Text that is no number has the value '', so only the input knows of it.
  const findMistake = (): void => {
    const input = folded.current?.querySelector<HTMLInputElement>('input:invalid');
    setMistake(input ? `${input.labels?.[0]?.textContent}: ${input.validationMessage}` : undefined);
  };
  useEffect(findMistake, [settings]);
  const amount = (name: Amount, title: string, limits: object): ReactNode => (
    <label>
      {title}
      <input
        type="number"
        min={0}
        value={settings[name]}
        onChange={({ target }) => onChange({ ...settings, [name]: target.value })}
        {...limits}
      />
    </label>
  );
  const tolerance = { step: 'any', disabled: decimals !== undefined };
  return (
    <>
      <div className="modes" role="radiogroup" aria-label="Mode">
        {MODES.map(([mode, title, meaning]) => (
          <label key={mode}>
            <input
              type="radio"
              name="mode"
              checked={mode === settings.mode}
              onChange={() => onChange({ ...settings, mode })}
            />
            {title}
            <span className="muted">{meaning}</span>
          </label>
        ))}
      </div>
      {key && <ColumnPicker {...props} choice="key" title="Key" hint="the columns that identify a row" />}
      {/* The browser cannot point at a mistake that is folded away. */}
      <details ref={folded} onInput={findMistake} onInvalidCapture={({ currentTarget }) => (currentTarget.open = true)}>
        <summary>Tolerance, and columns to leave out or mask{inUse > 0 && ` (${inUse} set)`}</summary>
        <div className="settings">
          <div className="amounts">
            {amount('rtol', 'Relative tolerance of floats', { ...tolerance, placeholder: '1e-12' })}
            {amount('atol', 'Absolute tolerance of floats', { ...tolerance, placeholder: '1e-12' })}
            {amount('decimals', 'Or round to decimal places', { max: 38 })}
          </div>
          <ColumnPicker
            {...props}
            columns={columns.filter(({ name }) => !key?.includes(name))}
            choice="exclude"
            title="Leave out"
            hint="not read or compared"
          />
          <ColumnPicker {...props} choice="mask" title="Mask" hint="compared, but never shown or exported" />
        </div>
      </details>
      {mistake && <Failure error={mistake} />}
    </>
  );
}

function ColumnPicker(props: SettingsProps & { choice: Choice; title: string; hint: string }): ReactNode {
  const { columns, settings, onChange, choice, title, hint } = props;
  const chosen = settings[choice];
  const toggle = (name: string): void =>
    onChange({
      ...settings,
      [choice]: chosen.includes(name) ? chosen.filter((one) => one !== name) : [...chosen, name],
    });
  return (
    <fieldset>
      <legend>
        {title} <span className="muted">{hint}</span>
      </legend>
      <div className="chips">
        {columns.length === 0 && <span className="muted">There is no such column in both files.</span>}
        {columns.map(({ name, type }) => (
          <label key={name} title={typeName(type)}>
            <input type="checkbox" checked={chosen.includes(name)} onChange={() => toggle(name)} />
            <code>{name || '""'}</code>
          </label>
        ))}
      </div>
    </fieldset>
  );
}
