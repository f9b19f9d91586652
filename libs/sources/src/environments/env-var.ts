const ENV_VAR =
  /\{\{-?\s*env_var\(\s*(["'])(\w+)\1\s*(?:,\s*(?:default\s*=\s*)?(?:(["'])(.*?)\3|(\d+))\s*)?\)\s*(?:\|\s*(?:as_text|string|int|as_number|as_native)\s*)*-?\}\}/g;

/** Fills in Jinja's `{{ env_var('NAME', 'default') }}`, as dbt and SQLMesh have it. A call with no value stays. */
export function withEnvVars(template: string, variables: NodeJS.Dict<string> = process.env): string {
  return template.replaceAll(
    ENV_VAR,
    (call, _quote, name: string, _otherQuote, text?: string, number?: string) =>
      variables[name] ?? text ?? number ?? call,
  );
}
