import { z } from '../../../sdk/internal.ts';
import { listenerSettings, originsSetting, tlsSetting, trustedProxiesSetting } from '../../../sdk/node/internal.ts';

export const Settings = listenerSettings(4770).extend({
  consoleDir: z.string().optional().describe("The folder of the console's built files"),
  publicUrl: z
    .url({ protocol: /^https?$/, error: 'Write an address such as https://alerts.example.org' })
    .optional()
    .describe('Where recipients reach this listener. Links in messages begin with it'),
  origins: originsSetting,
  trustedProxies: trustedProxiesSetting,
  tls: tlsSetting(4776),
  maxBacklogBytes: z
    .int()
    .min(1024)
    .default(16 * 2 ** 20)
    .describe('A stream or WebSocket whose client falls this far behind is closed'),
});
export type Settings = z.output<typeof Settings>;
