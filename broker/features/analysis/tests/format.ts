/** A file of tests, as people write it in YAML. Editors get this as a JSON Schema. */
import { z } from 'zod';
import { quote, topicFault } from '../../../../sdk/internal.ts';
import { FileChoices } from '../api/index.ts';

const moment = (what: string): z.ZodType<string | 0> =>
  z
    .union(
      [z.string(), z.literal(0)],
      'Give a duration with its unit, such as 90s, or a time such as 2026-01-05T10:00Z',
    )
    .describe(`${what}: so long after the start, such as 90s, or a time in ISO 8601`);
const scalar = z.union(
  [z.string(), z.number(), z.bigint(), z.boolean(), z.null()],
  'Give text, a number, true, false or null',
);
const record = z.record(z.string(), z.unknown());

const Event = z
  .strictObject({
    at: moment('When it arrives, by default with the one before').optional(),
    topic: z.string().superRefine((topic, context) => {
      const fault = topicFault(topic);
      if (fault) context.addIssue(`The topic ${fault}`);
    }),
    data: z
      .unknown()
      .superRefine((data, context) => {
        // YAML takes { value:95 } for one name with no value.
        const [name] =
          Object.entries(data ?? {}).find(([name, value]) => value === null && /^\w+:-?[\d.]+$/.test(name)) ?? [];
        if (name) context.addIssue(`${quote(name)} is read as one name. Put a space after its colon`);
      })
      .optional()
      .describe('Its body, as JSON'),
    body: z.string().optional().describe('In place of data: its body as text, such as XML'),
    type: z.string().optional().describe('The content type of that text'),
    headers: z.record(z.string(), scalar).optional(),
    id: scalar.optional().describe('By default e1 for the first, and so on'),
    time: moment('The time that its protocol gives it, for the event clock').optional(),
    source: z.string().optional(),
    priority: z.int().min(0).max(9).optional(),
    retained: z.boolean().optional(),
  })
  .refine(({ data, body }) => data === undefined || body === undefined, 'Give data or body, and not both');
export type TestEvent = z.infer<typeof Event>;

const Action = z.strictObject({
  publish: z.string().optional().describe('The topic'),
  call: z.string().optional().describe("The endpoint's name"),
  body: z.unknown().optional().describe('Its text, or the value of JSON'),
});

const Expected = z
  .strictObject({
    at: moment('Its time'),
    key: scalar,
    fields: record.describe('Some of its fields'),
    cleared: z.boolean().describe('It tells of an end'),
    actions: z.array(Action).describe('All that it would do'),
    topic: z.string(),
    events: z
      .union([z.int(), z.array(scalar)], 'Give a count, or a list of ids')
      .describe('How many events it holds, or their ids'),
  })
  .partial()
  .describe('What it leaves out is not compared');
export type Expected = z.infer<typeof Expected>;

const setting = {
  start: z.string().optional().describe('When the clock starts, in ISO 8601'),
  tables: z
    .record(
      z.string(),
      z.union(
        [z.string(), z.array(z.record(z.string(), scalar))],
        'Give a file, or a list of rows such as { device: oven, max: 250 }',
      ),
    )
    .optional()
    .describe('Lookup tables by name: each a file, or rows whose first column is the key'),
};

const Test = z
  .strictObject({
    name: z.string().min(1),
    ...setting,
    events: z
      .array(Event, 'Give a list, each event after a dash. For a file, write file in place of events')
      .optional()
      .describe('In order of arrival'),
    file: z.string().optional().describe('In place of events: a file of records, as a backtest reads it'),
    read: FileChoices.optional(),
    until: moment('When the clock stops, by default at the last event').optional(),
    matches: z
      .array(Expected, 'Give the list of its matches, or [] for none')
      .describe('All of them, in order. Those of one time may come in any order'),
  })
  .refine(({ events, file }) => (events === undefined) !== (file === undefined), 'Give either events or a file')
  .refine(({ read, file }) => !read || file !== undefined, 'read says how a file is read, and this test has none');
export type Test = z.infer<typeof Test>;

export const TestFile = z
  .strictObject({
    subscription: z
      .string()
      .optional()
      .describe('A path beside this file, or shorthand. For NAME.test.yaml, by default NAME.xml'),
    with: z.array(z.string()).optional().describe('Those whose matches it reads'),
    ...setting,
    tests: z.array(Test).min(1, 'Give at least one test'),
  })
  .meta({ title: 'Tests of a Tocsin subscription' });
export type TestFile = z.infer<typeof TestFile>;

/** All the names that it has, at any level. */
export const WORDS = [TestFile, Test, Event, Expected, Action].flatMap(({ shape }) => Object.keys(shape));

export const jsonSchemaOfTests = (): object =>
  z.toJSONSchema(TestFile, { io: 'input', target: 'draft-7', unrepresentable: 'any' });
