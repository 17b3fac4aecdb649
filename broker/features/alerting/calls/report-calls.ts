import { topicsReadBy } from '../../../../engine/detection/graph.ts';
import { Replay } from '../../../../engine/detection/replay.ts';
import type { Engine } from '../../../../engine/detection/engine.ts';
import { InputError, UnavailableError, formatTime, printXml } from '../../../../sdk/internal.ts';
import type { Element, Reader, Subscription, TocsinEvent } from '../../../../sdk/internal.ts';
import type { CallHandlers } from '../../../kernel/control/handlers.ts';
import { readSpan } from '../../../kernel/control/history-search.ts';
import { findRange } from '../../../kernel/control/past-range.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import { scan } from '../../../kernel/log/scan.ts';
import { engineAside, type AsideParts } from '../../../kernel/subscribe/engine-aside.ts';
import { BROKER_MARKS, applyBrokerMark } from '../../../kernel/subscribe/marks.ts';
import { compare, remediesFor, type Episode, type Remedy } from '../alarms/remedies.ts';
import { Report } from '../alarms/report.ts';
import type { REPORT_CALLS } from '../api/index.ts';
import type { Alerting } from '../outbox/alerting.ts';
import { errand } from '../outbox/desks.ts';
import { KEPT_FOR } from '../outbox/rows.ts';
import { sightOf } from './alarm-calls.ts';

type Parts = AsideParts & Pick<Kernel, 'events' | 'pipeline' | 'subscriptions'>;

const SECONDS = 20;

function withRemedy({ root, pattern }: Subscription, { attribute, value }: Remedy): string {
  const change = (element: Element): Element =>
    element === pattern.element ? { ...element, attributes: { ...element.attributes, [attribute]: value } } : element;
  return printXml({ ...root, children: root.children.map(change) });
}

/** Runs a subscription in an engine, and gives the list that its alarms will fill. One that is still active has no end. */
function episodesOf(engine: Engine, subscription: Subscription, reader: Reader): Episode[] {
  const episodes: Episode[] = [];
  const active = new Map<string | null, Episode>();
  const run = engine.createRun(subscription, 1, (_notify, { end }, verdict) => {
    const { key } = run.detection;
    const isRaised = 'match' in verdict ? !verdict.match.cleared : verdict.refused === 'limit';
    if (isRaised && !active.has(key))
      active.set(key, episodes[episodes.push({ key, since: end, until: Infinity }) - 1]!);
  });
  run.matches.onCleared = (key) => {
    if (active.has(key)) active.get(key)!.until = run.detection.now;
    active.delete(key);
  };
  engine.attach(Object.assign(run, { reader }));
  return episodes;
}

export const reportAtDesk = errand(
  'report',
  async ({ alarms, now }: Alerting, [start, end]: [number, number], caller) => {
    const [report, sees] = [new Report(start, end), sightOf(caller)];
    for await (const rows of alarms.log.between(start, end)) for (const row of rows) if (sees(row)) report.add(row);
    return report.part([...alarms.all()].filter(sees), now());
  },
);

export function reportCalls(kernel: Parts, { desks, now }: Alerting): Pick<CallHandlers, keyof typeof REPORT_CALLS> {
  return {
    async 'alarms.report'(span, caller) {
      const { from, to = now() } = readSpan(span, now());
      const [start, end] = [Math.max(from!, now() - KEPT_FOR), Math.min(to, now())];
      if (start > end) throw new InputError('Alarms are known for the last 30 days. Choose a time within those.');
      return new Report(start, end).of(await desks.ask(reportAtDesk, [start, end], { caller }));
    },

    async 'alarms.propose'({ id, ...span }, { rights, signal }) {
      const { subscription, reason } = kernel.subscriptions.get(id);
      if (!subscription || reason) throw new UnavailableError(`The subscription is suspended. ${reason}`);
      const [topics, marks] = [topicsReadBy(subscription), `${BROKER_MARKS}+`];
      const { from, to, after, before, notes } = await findRange(kernel, topics, [marks], span, rights, signal);
      const engine = engineAside(kernel, 'proposal');
      try {
        engine.advance(from);
        const own = episodesOf(engine, subscription, rights);
        const trials = remediesFor(subscription).flatMap((remedy) => {
          const xml = withRemedy(subscription, remedy);
          const { prepared } = engine.repository.prepare(xml, { id });
          return prepared ? { ...remedy, xml, episodes: episodesOf(engine, prepared.subscription, rights) } : [];
        });
        if (!trials.length) notes.push('Only a <state> or a <silence> has a delay or a deadband to propose.');
        const replay = new Replay(engine);
        const take = (event: TocsinEvent): void =>
          event.topic.startsWith(BROKER_MARKS) ? applyBrokerMark(event, replay, engine) : replay.take(event);
        const next = await scan(kernel.events, { topics: [...topics, marks], after, before }, take, {
          signal,
          seconds: SECONDS,
        });
        replay.finish(next === undefined ? to : undefined);
        if (next !== undefined)
          notes.push(`It stopped at ${formatTime(engine.now)}, after ${SECONDS} seconds of work.`);
        for (const episode of own) episode.until = Math.min(episode.until, Math.max(episode.since, engine.now));
        const proposals = trials
          .map(({ episodes, ...rest }) => ({ ...rest, ...compare(own, episodes) }))
          .filter(({ saved }) => saved > 0)
          .sort((a, b) => a.missedCount - b.missedCount || b.saved - a.saved);
        return { from: formatTime(from), to: formatTime(engine.now), raised: own.length, proposals, notes };
      } finally {
        engine.dispose();
      }
    },
  };
}
