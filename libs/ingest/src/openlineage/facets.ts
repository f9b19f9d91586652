import { z } from 'zod';
import type { RunNode } from '#model';

export type Test = NonNullable<RunNode['tests']>[number];

/** Undefined where a producer leaves it out or gives it another shape. */
export const lenient = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> => schema.optional().catch(undefined);

export const facet = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.infer<z.ZodObject<Shape>> | undefined> =>
  lenient(z.object(shape));

export const Text = z.string().transform((text) => text.replaceAll(/[\0\p{Cs}]/gu, '\ufffd'));

const Word = lenient(Text);
const labels = { name: Word, column: Word, severity: Word };
const Assertion = z.object({ ...labels, assertion: Word, expectationType: Word, success: z.boolean() });
const Execution = z
  .object({ ...labels, status: z.stringbool({ truthy: ['pass'], falsy: ['fail'] }) })
  .transform(({ status, ...test }) => ({ ...test, success: status }));

type Result = Partial<z.infer<typeof Assertion>>;

/** One that was skipped or cannot be read hides none of the others. */
const testsOf = (result: z.ZodType<Result>): z.ZodType<Test[]> =>
  z.array(lenient(result)).transform((results) => results.flatMap((each) => (each ? testOf(each) : [])));

/** A dataset's `dataQualityAssertions`, and the facet that Great Expectations sends in its place. */
export const assertionsFacet = facet({ assertions: testsOf(Assertion) });

/** A run's `test`. */
export const testFacet = facet({ tests: testsOf(Execution) });

function testOf({ name, assertion, expectationType, column, severity, success }: Result): Test {
  return {
    name: name || assertion || expectationType || 'assertion',
    status: success ? 'passed' : /^(warn|info)/i.test(severity ?? '') ? 'warned' : 'failed',
    column: column || undefined,
  };
}
