import {
  checkedText,
  distinct,
  durationSetting,
  secretSetting,
  topicSetting,
  z,
  zoneSetting,
} from '../../../sdk/internal.ts';
import { ClientTls, TableSettings, cronSetting, digestOf, readUrl } from '../../../sdk/node/internal.ts';

const HEADER = /^[\w-]+: *[ -~]+$/;

const Poll = z.strictObject({
  url: checkedText(readUrl).describe('What to read'),
  topic: topicSetting().describe('The topic of its records'),
  cron: cronSetting().default('*/5 * * * *').describe('When to read it, besides at the start'),
  zone: zoneSetting().describe('The zone of those times'),
  format: z
    .enum(['json', 'xml', 'csv', 'feed'])
    .optional()
    .describe('Without it, told by the content. A feed is RSS or Atom'),
  records: z.string().optional().describe('Where the records are in JSON or XML, such as data.items'),
  key: z.string().optional().describe('The fields that tell records apart, with commas between. Without it, id'),
  ignore: z.string().optional().describe('The fields whose change is no change, with commas between'),
  pages: z
    .int()
    .min(1)
    .max(10_000)
    .optional()
    .describe('How many pages to read at most, by the header Link. Without it, 100'),
  first: z.enum(['publish', 'skip']).default('publish').describe('What to do with the records of the first reading'),
  removed: z.boolean().default(false).describe('Whether a record that is gone is published too'),
  header: secretSetting(
    'A header for the request, such as Authorization: Bearer and a token',
    z.string().regex(HEADER, 'Write it as Name: value'),
  ),
  ...TableSettings.shape,
  ...ClientTls.omit({ key: true }).shape,
  certKey: ClientTls.shape.key,
});
export type Poll = z.infer<typeof Poll>;

/** A poll's `key` is that of its records. */
export const tlsOf = (poll: Poll): ClientTls & { url: string } => ({ ...poll, key: poll.certKey });

/** With any of these changed, what was seen before says nothing. */
export const identify = ({ url, topic, records, key }: Poll): string =>
  digestOf(JSON.stringify([url, topic, records, key]));

export const PollSettings = z.strictObject({
  polls: z
    .array(Poll)
    .check(distinct('url, topic, records and key', identify))
    .default([])
    .describe('What to read, and when'),
  timeout: durationSetting('30s', '100ms').describe('How long a server may take'),
  maxBytes: z
    .int()
    .min(1)
    .default(8 * 2 ** 20)
    .describe('A longer answer is refused'),
  maxRecords: z.int().min(1).default(100_000).describe('An answer with more records is refused'),
});
export type PollSettings = z.infer<typeof PollSettings>;
