import { defineService, runEntries } from '../../../sdk/internal.ts';
import { HttpClient, Timetable, readClientTls } from '../../../sdk/node/internal.ts';
import { Memory } from './memory.ts';
import { Poller } from './poller.ts';
import { PollSettings, identify, tlsOf } from './settings.ts';

export const pollCollector = defineService({
  manifest: {
    kind: 'collector',
    name: 'poll',
    version: '1.0.0',
    summary: 'Reads JSON, XML, CSV or a feed from a URL on a schedule, and publishes what changed',
    runtimes: ['node'],
    settings: PollSettings,
  },
  async start(context) {
    const { broker, clock } = context;
    const session = broker.openSession({ source: 'poll' });
    context.followSettings(['timeout', 'maxBytes', 'maxRecords']);
    await runEntries(context, 'polls', {
      identify,
      prepare: (poll) => readClientTls(tlsOf(poll)),
      async start(poll, part) {
        const memory = await Memory.load(broker.storage, identify(poll));
        const http = part.own(new HttpClient(clock, undefined, tlsOf(poll)));
        const poller = part.own(new Poller(poll, { context, session, http, memory }));
        part.own(new Timetable(poll.cron, poll.zone).follow(clock, () => poller.run()));
        poller.run();
      },
      prune: (kept) => Memory.prune(broker.storage, kept),
    });
  },
});
