import type { Core } from '../core.ts';
import type { Rights } from '../interact/rights.ts';
import { BrokerSession, checkTopicFilter } from '../interact/session.ts';
import type { Flow } from '../publish/traffic.ts';
import { NotFoundError, formatTime, topicMatches, type TocsinEvent, type TopicInfo } from '../sdk/index.ts';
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

/** Tests each topic against a filter and the caller's rights once, however many events have it. */
function topicTest(filter: string, { subscribe }: Rights): (topic: string) => boolean {
  checkTopicFilter(filter);
  const known = new Map<string, boolean>();
  return (topic) =>
    known.get(topic) ?? known.set(topic, topicMatches(filter, topic) && subscribe.has(topic)).get(topic)!;
}

export function eventCalls(core: Core): CallsOf<'events' | 'sources' | 'topics'> {
  const { pipeline, identity, kept, types } = core;
  const { traffic, history, engine } = pipeline;
  return {
    'sources.list'(_input, { rights }) {
      const now = pipeline.now();
      const readable = traffic.flows().filter(({ topic }) => rights.subscribe.has(topic));
      return groupBy(readable, 'source').map(([id, flows]) => ({
        id,
        ...totalOf(flows, now),
        topics: groupBy(flows, 'topic').map(([topic, own]) => ({
          topic,
          ...totalOf(own, now),
          fields: own[0]!.fields(),
        })),
      }));
    },

    'topics.list'({ topic: filter, search, limit, fields }, { rights }) {
      const now = pipeline.now();
      const wanted = topicTest(filter, rights);
      const text = search.trim().toLowerCase();
      return groupBy(
        traffic.flows().filter((flow) => wanted(flow.topic) && flow.topic.toLowerCase().includes(text)),
        'topic',
      )
        .slice(0, limit)
        .map(([topic, flows]) => {
          const { last } = flows.sort((a, b) => a.lastSeen - b.lastSeen).at(-1)!;
          const info = {
            topic,
            ...totalOf(flows, now),
            sources: flows.map(({ source }) => source),
            preview: last ? previewOf(last) : '',
          };
          if (!fields) return info;
          const observed = new Map(flows.flatMap((flow) => flow.fields()).map((field) => [field.name, field]));
          return { ...info, fields: [...observed.values()], declared: types.declaredFor(topic) };
        });
    },

    async 'events.list'({ topic, when, source, after, before = Infinity, limit }, { rights }) {
      const condition = readCondition(when);
      const passes = condition ? engine.repository.condition(condition) : () => true;
      const onTopic = topicTest(topic, rights);
      const wanted = (each: string, from: string): boolean => onTopic(each) && (source ?? from) === from;
      const newest = identity.events.last;
      // One more than was asked for shows whether there are more.
      const found: TocsinEvent[] = [];
      for (const event of history.read({ after, before, newestFirst: true }, wanted)) {
        if (passes(event) && found.push(event) > limit) break;
      }
      const older = {
        topic,
        after,
        before: Math.min(before, history.oldest ?? newest + 1),
        limit: limit + 1 - found.length,
        now: pipeline.now(),
      };
      found.push(...(await kept.search(older, (event) => wanted(event.topic, event.source) && passes(event))));
      return {
        events: found
          .slice(0, limit)
          .reverse()
          .map((event) => infoOf(event, traffic)),
        more: found.length > limit,
        newest,
      };
    },

    async 'events.get'({ sequence }, { rights }) {
      const range = { after: sequence - 1, before: sequence + 1, limit: 1, now: pipeline.now() };
      const event = history.get(sequence) ?? (await kept.search(range, () => true))[0];
      if (!event || !rights.subscribe.has(event.topic)) {
        throw new NotFoundError(
          `The event with sequence number ${sequence} is not in history, which keeps only the newest.`,
        );
      }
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
