import { defineService, topicFilterFault, z } from '../../../sdk/internal.ts';
import { TupleAdapter } from './adapter.ts';

const Rule = z.strictObject({
  topic: z
    .string()
    .refine((filter) => !topicFilterFault(filter), {
      error: ({ input }) => `The topic filter ${topicFilterFault(input as string)}.`,
    })
    .describe('A topic filter'),
  separator: z.string().min(1).default(',').describe('What stands between the values. It cannot be quoted or escaped'),
  fields: z
    .array(z.string().min(1))
    .min(1)
    .refine((names) => new Set(names).size === names.length, 'Two fields have the same name. Rename one.')
    .describe('The names of the values, in order'),
});

export const tupleAdapter = defineService({
  manifest: {
    kind: 'adapter',
    name: 'tuple',
    version: '1.0.0',
    summary: 'Reads flat name=value pairs, and values whose position gives their name',
    runtimes: ['node', 'browser'],
    settings: z.strictObject({
      rules: z.array(Rule).default([]).describe('The first whose topic fits reads the body'),
    }),
  },
  start: ({ settings }) => new TupleAdapter(settings.rules),
});
