import { defineService } from '../../../sdk/internal.ts';
import { HttpClient, Timetable } from '../../../sdk/node/internal.ts';
import { Memory } from './memory.ts';
import { Poller } from './poller.ts';
import { PollSettings, identify } from './settings.ts';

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
    const { broker, clock, settings } = context;
    const session = broker.openSession({ source: 'poll' });
    const memories = await Memory.load(broker.storage, settings.polls.map(identify));
    const http = context.own(new HttpClient(clock));
    for (const [index, poll] of settings.polls.entries()) {
      const poller = context.own(new Poller(poll, { context, session, http, memory: memories[index]! }));
      context.own(new Timetable(poll.cron, poll.zone).follow(clock, () => poller.run()));
      poller.run();
    }
  },
});
