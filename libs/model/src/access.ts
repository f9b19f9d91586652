import { z } from 'zod';
import { Duration } from './duration.js';
import { DriftlineError } from './error.js';
import { listOf, Name, NamesToMatch } from './run.js';
import { section, setting } from './setting.js';

/** Each role may do all that the ones before it may. */
export const Role = z.enum(['metrics', 'read', 'rows', 'write', 'admin']);
export type Role = z.infer<typeof Role>;

/** A role for the pipelines that match. In a pattern, `*` stands for any text. */
export const Grant = z
  .object({ role: Role, pipelines: z.array(z.string()), roots: z.array(z.string()).optional() })
  .meta({ id: 'Grant' });
export type Grant = z.infer<typeof Grant>;

/** Who sent a request. `loopback` is anyone on the machine of a server that asks for no token. */
export const Caller = z
  .object({
    name: z.string(),
    via: z.enum(['token', 'session', 'loopback']),
    grants: z.array(Grant),
    until: z.iso.datetime().optional().describe('When a session ends.'),
  })
  .meta({ id: 'Caller' });
export type Caller = z.infer<typeof Caller>;

/** Why a sign-in ended at the pages without a session. It is their `?signIn=`. */
export type SignInFault = 'unreachable' | 'expired' | 'refused';

/** Whether the caller has the role for this pipeline or, where none is named, for every pipeline. */
export function may(caller: Caller, role: Role, pipeline?: string): boolean {
  const patterns = pipelinesOf(caller, role);
  return patterns === undefined || (pipeline !== undefined && patterns.some((one) => matchesPattern(one, pipeline)));
}

/** Whether the caller has the role for any pipeline at all. */
export const maySome = (caller: Caller, role: Role): boolean => grantsOf(caller, role).length > 0;

/** The patterns of the pipelines for which the caller has the role. Undefined where that is all of them. */
export function pipelinesOf(caller: Caller, role: Role = 'read'): string[] | undefined {
  const patterns = grantsOf(caller, role).flatMap(({ pipelines }) => pipelines);
  return patterns.includes('*') ? undefined : patterns;
}

/** Throws `forbidden` unless the caller `may`. It says the same whether or not there is such a pipeline. */
export function requireRole(caller: Caller, role: Role, pipeline?: string): void {
  if (may(caller, role, pipeline)) return;
  throw lacksRole(caller, role, pipeline === undefined ? 'every pipeline' : `the pipeline "${pipeline}"`);
}

export function lacksRole({ name }: Caller, role: Role, subject: string): DriftlineError {
  return new DriftlineError('forbidden', `This needs the role "${role}" for ${subject}, which ${name} does not have.`);
}

const grantsOf = ({ grants }: Caller, role: Role): Grant[] =>
  grants.filter((grant) => Role.options.indexOf(grant.role) >= Role.options.indexOf(role));

function matchesPattern(pattern: string, text: string): boolean {
  if (!pattern.includes('*')) return pattern === text;
  const [first = '', ...middle] = pattern.split('*');
  const last = middle.pop() ?? '';
  let at = first.length;
  for (const part of middle) {
    const found = text.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return at <= text.length - last.length && text.startsWith(first) && text.endsWith(last);
}

const Text = z.string().min(1);
const Secret = z
  .string('must be a variable, such as ${NAME}')
  .regex(/^\$\{\w+\}$/, 'must be a variable, such as ${NAME}, so that the secret stays out of the file');

const GrantConfig = z.strictObject({
  role: Role.describe('What it may do. Each role includes the ones before it.'),
  pipelines: setting(NamesToMatch, 'The pipelines that it covers. `*` stands for any text, and alone for all.'),
  owners: setting(NamesToMatch, 'It also covers the pipelines to which the config gives one of these as `owner`.'),
  roots: setting(
    listOf(Text),
    'Where the runs that it posts may name tables: folders, and patterns such as `lake.sales.*`. Only for a `write` role for some pipelines.',
  ),
});
export type GrantConfig = z.infer<typeof GrantConfig>;

function checkCoverage({ role, pipelines, owners, roots }: GrantConfig, context: z.RefinementCtx): void {
  const isScoped = (pipelines ?? owners) !== undefined;
  if (role === 'admin' && isScoped && !pipelines?.includes('*'))
    context.addIssue({ code: 'custom', message: 'has the role "admin", which covers every pipeline. Use "write"' });
  if (roots !== undefined && (role !== 'write' || pipelines?.includes('*')))
    context.addIssue({ code: 'custom', message: 'has "roots", which only a "write" role for some pipelines takes' });
  if (!isScoped && role !== 'admin' && role !== 'metrics')
    context.addIssue({ code: 'custom', message: 'must have "pipelines" or "owners". For all, write pipelines: "*"' });
}

const TokenConfig = z
  .strictObject({
    name: Name.describe('What the audit calls it.'),
    token: Secret.describe('The variable that holds it, as `${NAME}`.'),
    ...GrantConfig.shape,
  })
  .superRefine(checkCoverage);

const GroupConfig = z
  .strictObject({ name: Name.describe("The group's name, as the provider gives it."), ...GrantConfig.shape })
  .superRefine(checkCoverage);

export const OidcConfig = z.strictObject({
  issuer: z
    .url({ protocol: /^https?$/, error: 'must be a URL' })
    .regex(/^(https:|http:\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(\/|$))/, 'must use https, except on loopback')
    .describe("The provider's issuer URL."),
  clientId: Text.describe("Driftline's id at the provider."),
  clientSecret: setting(Secret, 'The variable that holds its secret, as `${NAME}`. A public client has none.'),
  scopes: setting(listOf(Text), 'What to ask for beside `openid`.', ['profile', 'email']),
  groupsClaim: setting(Text, "The claim that lists a person's groups. Dots lead into a nested one.", 'groups'),
  sessionLifetime: setting(Duration, 'How long a sign-in lasts.', '12h'),
});
export type OidcConfig = z.infer<typeof OidcConfig>;

/** The config's `access` section. */
export const AccessConfig = z.strictObject({
  tokens: section(z.array(TokenConfig)).default([]).describe('Tokens for programs, each with a role.'),
  oidc: setting(OidcConfig, 'The OpenID Connect provider with which people sign in.'),
  groups: section(z.array(GroupConfig))
    .default([])
    .describe("The roles of the provider's groups. A group may be listed more than once."),
});
export type AccessConfig = z.infer<typeof AccessConfig>;
