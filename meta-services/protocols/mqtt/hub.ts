import type { BrokerContext, Counter } from '../../../sdk/internal.ts';
import { Sender } from './sender.ts';
import { Shares } from './session/shares.ts';
import type { Settings } from './settings.ts';

/** What a packet may take beyond the largest body: its topic and its properties. */
const PACKET_OVERHEAD = 2 ** 16;
/** Section 2.1.4 */
export const LARGEST_PACKET = 2 ** 28 + 4;

/** What all the clients of one listener share. */
export class Hub {
  readonly shares: Shares;
  readonly sender: Sender;
  readonly maxPacketBytes: number;
  readonly counters: Record<'badPackets' | 'refusedConnects' | 'refusedPublishes' | 'oversized', Counter>;

  constructor(readonly context: BrokerContext<Settings>) {
    this.shares = new Shares(context);
    this.sender = new Sender(context.clock);
    this.maxPacketBytes = Math.min(context.broker.limits.maxEventBytes + PACKET_OVERHEAD, LARGEST_PACKET);
    this.counters = {
      badPackets: context.counter(
        'bad_packets',
        'Packets that broke a rule or a limit, and so closed their connection',
      ),
      refusedConnects: context.counter('refused_connects', 'Clients refused for their login, client id or will'),
      refusedPublishes: context.counter('refused_publishes', 'Publishes and wills that were refused'),
      oversized: context.counter(
        'oversized_deliveries',
        "Events dropped as larger than their receiver's maximum packet size",
      ),
    };
  }
}
