import { checkedText, parseDuration, secretSetting, topicFilterSetting, z } from '../../../sdk/internal.ts';
import { ClientTls } from '../../../sdk/node/internal.ts';

const Priority = z.strictObject({
  topic: topicFilterSetting().describe('A topic filter'),
  priority: z.int().min(0).max(9).describe('9 goes first. An event has 4 unless it says otherwise'),
});

export const Settings = z.strictObject({
  file: z.string().optional().describe('The XML file that names its queues'),
  username: z.string().optional().describe('For a server that wants a login'),
  password: secretSetting('The password of that login'),
  ...ClientTls.shape,
  handlerTimeout: checkedText(parseDuration).default('30s').describe("How long one message's handlers may take"),
  priorities: z.array(Priority).default([]).describe('Which topics go first under load. The first that fits counts'),
});
export type Settings = z.output<typeof Settings>;
