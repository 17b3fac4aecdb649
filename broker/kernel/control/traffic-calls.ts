import { topicsReadBy } from '../../../engine/detection/graph.ts';
import { filtersOverlap } from '../../../sdk/internal.ts';
import { marksOfRun } from '../subscribe/marks.ts';
import type { Kernel } from '../kernel.ts';
import type { Rights } from '../interact/rights.ts';
import { TopicOutline, type OutlineRow } from '../publish/topic-outline.ts';
import { totalOf, type Flow } from '../publish/traffic.ts';
import { topicFault, type FieldInfo, type TopicRow } from '../../../sdk/internal.ts';
import { previewOf, topicTest } from './event-views.ts';
import type { CallsOf } from './handlers.ts';

/** A summary names this many sources, and reads the fields of this many flows. */
const MOST_RECENT = 20;
const MAX_OUTLINES = 4;

function groupBy(flows: Flow[], key: 'source' | 'topic'): [string, Flow[]][] {
  const groups = new Map<string, Flow[]>();
  for (const flow of flows) {
    if (!groups.has(flow[key])) groups.set(flow[key], []);
    groups.get(flow[key])!.push(flow);
  }
  return [...groups].sort(([a], [b]) => (a < b ? -1 : 1));
}

const oldestFirst = (flows: Flow[]): Flow[] =>
  flows.toSorted((a, b) => a.lastSeen - b.lastSeen || (a.last?.sequence ?? 0) - (b.last?.sequence ?? 0));

function lastValueOf(flows: Flow[], rights: Rights): string {
  const { last } = oldestFirst(flows).at(-1)!;
  const seen = last && rights.see(last);
  return seen ? previewOf(seen) : '';
}

/** Where two flows have the same field, the later one's sample stands. */
function fieldsOf(flows: Flow[]): FieldInfo[] {
  return [...new Map(flows.flatMap((flow) => flow.fields()).map((field) => [field.name, field])).values()];
}

function rowOf({ branch, open }: OutlineRow, now: number, rights: Rights): TopicRow {
  const { id, name, depth, source, topic, topicCount, own, flows, children } = branch;
  const filter = topic === undefined ? '#' : children ? `${topic}/#` : topic;
  const preview = own.length ? lastValueOf(own, rights) : undefined;
  const total = totalOf(flows, now);
  // One simulated topic must not label all the real ones that share a branch with it.
  const simulated = children ? flows.every((flow) => flow.simulated) : total.simulated;
  return { id, name, depth, source, filter, open, topicCount, ...total, simulated, preview };
}

export function trafficCalls({
  events,
  pipeline,
  subscriptions,
  types,
}: Pick<Kernel, 'events' | 'pipeline' | 'subscriptions' | 'types'>): CallsOf<'sources' | 'topics'> {
  const { traffic } = pipeline;
  const outlines = new Map<string, TopicOutline>();
  let outlined = traffic.version;

  function flowsOn(filter: string, rights: Rights, search = '', bySource = false): Flow[] {
    const wanted = topicTest(filter);
    const text = search.trim().toLowerCase();
    const has = (name: string): boolean => !text || name.toLowerCase().includes(text);
    return traffic
      .flows()
      .filter(
        (flow) => wanted(flow.topic) && rights.maySee(flow) && (has(flow.topic) || (bySource && has(flow.source))),
      );
  }

  /** Kept until a flow comes or goes, unless rights narrow it: those can change at any moment. */
  function outlineOf(search: string, bySource: boolean, rights: Rights): TopicOutline {
    const make = (): TopicOutline => new TopicOutline(flowsOn('#', rights, search, bySource), bySource);
    if (!rights.subscribe.isAll) return make();
    const key = `${bySource} ${search}`;
    if (outlined !== traffic.version || (outlines.size === MAX_OUTLINES && !outlines.has(key))) outlines.clear();
    outlined = traffic.version;
    return outlines.get(key) ?? outlines.set(key, make()).get(key)!;
  }

  return {
    'sources.list'(_input, { rights }) {
      const now = pipeline.now();
      return groupBy(flowsOn('#', rights), 'source').map(([id, flows]) => ({
        id,
        ...totalOf(flows, now),
        topics: groupBy(flows, 'topic').map(([topic, own]) => ({ topic, ...totalOf(own, now), fields: fieldsOf(own) })),
      }));
    },

    'topics.list'({ topic: filter, search, limit, order, fields }, { rights }) {
      const now = pipeline.now();
      let flows = flowsOn(filter, rights, search);
      let groups: [string, Flow[]][];
      if (order === 'name') groups = groupBy(flows, 'topic');
      else {
        const rates = new Map<string, number>();
        for (const flow of flows) rates.set(flow.topic, (rates.get(flow.topic) ?? 0) + flow.rate(now));
        const busiest = new Set(
          [...rates]
            .sort((a, b) => b[1] - a[1])
            .slice(0, limit)
            .map(([topic]) => topic),
        );
        flows = flows.filter(({ topic }) => busiest.has(topic));
        groups = groupBy(flows, 'topic').sort(([a], [b]) => rates.get(b)! - rates.get(a)!);
      }
      return groups.slice(0, limit).map(([topic, own]) => ({
        topic,
        ...totalOf(own, now),
        sources: [...new Set(oldestFirst(own).map(({ source }) => source))],
        preview: lastValueOf(own, rights),
        ...(fields && { fields: fieldsOf(oldestFirst(own)), declared: types.declaredFor(topic) }),
      }));
    },

    'topics.tree'({ search, bySource, opened, closed, offset, limit }, { rights }) {
      const now = pipeline.now();
      const outline = outlineOf(search, bySource, rights);
      const chosen = new Map([...opened.map((id) => [id, true] as const), ...closed.map((id) => [id, false] as const)]);
      const rows = outline.rows(chosen, search.trim() !== '');
      const { topicCount, flows } = outline.root;
      return {
        rows: rows.slice(offset, offset + limit).map((row) => rowOf(row, now, rights)),
        offset,
        rowCount: rows.length,
        topicCount,
        rate: totalOf(flows, now).rate,
      };
    },

    'topics.summary'({ topic, source }, { rights }) {
      const flows = oldestFirst(flowsOn(topic, rights).filter((flow) => (source ?? flow.source) === flow.source));
      const sources = [...new Set(flows.map((flow) => flow.source).reverse())];
      return {
        topicCount: new Set(flows.map((flow) => flow.topic)).size,
        ...totalOf(flows, pipeline.now()),
        sourceCount: sources.length,
        sources: sources.slice(0, MOST_RECENT),
        fields: fieldsOf(flows.slice(-MOST_RECENT)),
        declared: topicFault(topic) || !rights.subscribe.has(topic) ? [] : types.declaredFor(topic),
      };
    },

    'topics.forget'({ topic }, { rights }) {
      const flows = flowsOn(topic, rights);
      const unwanted = topicTest(topic);
      traffic.forget(flows);
      traffic.pulse.forget(unwanted);
      // No recovery may need what goes, and the copies of what waited go with it.
      pipeline.between(() => pipeline.journal.checkpoint());
      const { sequence } = pipeline.position();
      events.erase(topic, sequence);
      for (const { stored, subscription } of subscriptions.all()) {
        if (!subscription || !topicsReadBy(subscription).some((filter) => filtersOverlap(filter, topic))) continue;
        events.erase(`${marksOfRun(stored.id)}+`, sequence);
        pipeline.rewinds.renew(stored.id);
      }
      pipeline.between(() => pipeline.journal.checkpoint());
      return { forgotten: new Set(flows.map((flow) => flow.topic)).size };
    },
  };
}
