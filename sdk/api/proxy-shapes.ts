/** What a client's proxy and the broker tell each other. */
import { z } from 'zod';

const count = z.int().min(0);
const name = z.string().max(256);

/** What a client, or an admin, may choose about a proxy. What is left out follows the broker. */
export const ProxyChoices = z.strictObject({
  filter: name.optional().describe('The id or short name of the filter that it runs'),
  detector: name.optional().describe('The id or short name of the detector that it runs'),
  filtering: z.boolean().optional().describe('Whether it holds back the events that nobody wants'),
  detecting: z.boolean().optional().describe('Whether it runs the subscriptions that say at="publisher"'),
});
export type ProxyChoices = z.infer<typeof ProxyChoices>;

/** What a proxy says of itself, at most once a second. The counts run from the start of its program. */
export const ProxyReport = z.object({
  services: z.array(name).max(1000).describe('The ids of the meta-services that run on its side'),
  subscriptions: z
    .array(z.object({ id: name, at: z.enum(['publisher', 'subscriber']) }))
    .max(10_000)
    .describe('Those that run on its side'),
  seen: count.describe('Events that its program published'),
  sent: count.describe('Events that it sent to the broker'),
  spared: count.describe('Events that it did not send, since nobody wants them: the traffic saved'),
  matches: count.describe('Matches that it detected as a publisher, and sent'),
  waiting: count.describe('Events and matches that it has stored, and the broker has not yet taken'),
  dropped: count.describe('What it refused or lost at a bound, or the broker refused'),
  error: z.string().max(2000).optional().describe('Why a part of its assembly does not run'),
});
export type ProxyReport = z.infer<typeof ProxyReport>;
