import type { Core } from '../core.ts';
import { BrokerSession, checkTopicFilter } from '../interact/session.ts';
import type { Flow } from '../publish/traffic.ts';
import { NotFoundError, formatTime, topicMatches, type EventInfo, type TopicInfo } from '../sdk/index.ts';
import { detailOf, infoOf, previewOf, readCondition } from './event-views.ts';
import type { CallsOf } from './handlers.ts';

function groupBy(flows: Flow[], key: 'source' | 'topic'): [string, Flow[]][] {
  const groups = new Map<string, Flow[]>();
  for (const flow of flows) {
    if (!groups.has(flow[key])) groups.set(flow[key], []);
    groups.get(flow[key])!.push(flow);
  }
  return [...groups].sort(([a], [b]) => (a < b ? -1 : 1));
}

function totalOf(flows: Flow[], now: number): Pick<TopicInfo, 'count' | 'rate' | 'lastSeen' | 'simulated'> {
  return {
    count: flows.reduce((sum, { count }) => sum + count, 0),
    rate: flows.reduce((sum, flow) => sum + flow.rate(now), 0),
    lastSeen: formatTime(flows.reduce((latest, { lastSeen }) => Math.max(latest, lastSeen), 0)),
    simulated: flows.some(({ simulated }) => simulated),
  };
}

/** Tests each topic against a filter once, however many events have it. */
function topicTest(filter: string): (topic: string) => boolean {
  checkTopicFilter(filter);
  const known = new Map<string, boolean>();
  return (topic) => known.get(topic) ?? known.set(topic, topicMatches(filter, topic)).get(topic)!;
}

export function eventCalls(core: Core): CallsOf<'events' | 'sources' | 'topics'> {
  const { pipeline, identity } = core;
  const { traffic, history, engine } = pipeline;
  return {
    'sources.list'() {
      const now = pipeline.now();
      return groupBy(traffic.flows(), 'source').map(([id, flows]) => ({
        id,
        ...totalOf(flows, now),
        topics: groupBy(flows, 'topic').map(([topic, own]) => ({
          topic,
          ...totalOf(own, now),
          fields: own[0]!.fields(),
        })),
      }));
    },

    'topics.list'({ topic: filter, fields }) {
      const now = pipeline.now();
      const wanted = topicTest(filter);
      return groupBy(
        traffic.flows().filter((flow) => wanted(flow.topic)),
        'topic',
      ).map(([topic, flows]) => {
        const { last } = flows.sort((a, b) => a.lastSeen - b.lastSeen).at(-1)!;
        const observed = fields
          ? new Map(flows.flatMap((flow) => flow.fields()).map((field) => [field.name, field]))
          : undefined;
        const sources = flows.map(({ source }) => source);
        return {
          topic,
          ...totalOf(flows, now),
          sources,
          preview: last ? previewOf(last) : '',
          fields: observed && [...observed.values()],
        };
      });
    },

    'events.list'({ topic, when, source, after, before, limit }) {
      const condition = readCondition(when);
      const passes = condition && engine.repository.condition(condition);
      const wanted = topicTest(topic);
      const events: EventInfo[] = [];
      let more = false;
      for (const event of history.read(
        { after, before, newestFirst: true },
        (each, from) => wanted(each) && (source ?? from) === from,
      )) {
        if (passes && !passes(event)) continue;
        if ((more = events.length === limit)) break;
        events.push(infoOf(event, traffic));
      }
      return { events: events.reverse(), more, newest: identity.events.last };
    },

    'events.get'({ sequence }) {
      const event = history.get(sequence);
      if (!event)
        throw new NotFoundError(
          `The event with sequence number ${sequence} is not in history, which keeps only the newest.`,
        );
      return detailOf(event, traffic);
    },

    async 'events.publish'({ topic, body, contentType }, { principal }) {
      const session = new BrokerSession({ source: `console:${principal.name}`, principal }, core);
      const { ids, saved } = session.publishPayload({ topic, body: new TextEncoder().encode(body), contentType });
      await saved;
      return { ids };
    },
  };
}
