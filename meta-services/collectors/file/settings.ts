import {
  checkedText,
  decoderFor,
  distinct,
  durationSetting,
  encodingOf,
  topicSetting,
  z,
} from '../../../sdk/internal.ts';
import { LogSettings } from '../../../sdk/node/internal.ts';

const checkEncoding = (name: string): void => void decoderFor(encodingOf(name));

const FileEntry = z
  .strictObject({
    path: z.string().min(1).describe('The file. It need not be there yet'),
    topic: topicSetting().describe('The topic of its lines. Those that do not fit go to this and /unparsed'),
    ...LogSettings.shape,
    from: z.enum(['end', 'start']).default('end').describe('Where to begin, the first time'),
    encoding: checkedText(checkEncoding).default('utf-8').describe('Such as utf-16le or windows-1252'),
  })
  .refine(
    ({ preset, pattern }) => preset === undefined || pattern === undefined,
    'Give a preset or a pattern, not both',
  );
export type FileEntry = z.infer<typeof FileEntry>;

export const identify = ({ path, topic }: FileEntry): string => JSON.stringify([path, topic]);

export const FileSettings = z.strictObject({
  files: z.array(FileEntry).check(distinct('path and topic', identify)).default([]).describe('The logs to follow'),
  every: durationSetting('500ms', '10ms').describe('How often each is looked at'),
});
export type FileSettings = z.infer<typeof FileSettings>;
