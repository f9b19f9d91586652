const VARIABLE = /\$\{(\w+)\}/g;

/**
 * Fills each `${NAME}` of the config's own text from the environment. One that is not set stays, so that only whoever
 * reads that table needs it.
 */
export function withVariables(text: string): string {
  return text.replaceAll(
    VARIABLE,
    (whole, name: string) => (Object.hasOwn(process.env, name) && process.env[name]) || whole,
  );
}

/** The first variable that is still to be filled in. */
export function variableIn(text: string): string | undefined {
  return variablesIn(text)[0];
}

export function variablesIn(text: string): string[] {
  return [...text.matchAll(VARIABLE)].flatMap(([, name]) => name ?? []);
}
