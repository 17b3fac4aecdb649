import {
  InputError,
  compileCondition,
  compileExpression,
  describeDuration,
  eventsOf,
  formatDuration,
  formatTime,
  lastEventOf,
  listWords,
  printExpression,
  readsOf,
  topicMatches,
  type CompiledNode,
  type Expression,
  type Notify,
  type Occurrence,
  type Reason,
  type TocsinEvent,
  type WhyStep,
} from '../contracts/index.ts';
import type { Leaf } from './compile.ts';
import { sourceOf } from './engine.ts';
import { topicsReadBy } from './graph.ts';
import { labelOf } from './labels.ts';
import type { Verdict } from './match-maker.ts';
import type { Run } from './run.ts';
import { whyNot, whyNull } from './why-not.ts';

const MOST_NAMED = 5;
const MAX_DEPARTURES = 100_000;

type Said = Pick<WhyStep, 'outcome' | 'text' | 'match'>;

function nameEvents(events: TocsinEvent[]): string {
  const ids = events.map(({ ownId }) => ownId);
  const named = ids.length > MOST_NAMED ? [...ids.slice(0, MOST_NAMED), `${ids.length - MOST_NAMED} more`] : ids;
  return ids.length ? `event${ids.length > 1 ? 's' : ''} ${listWords(named, 'and')}` : 'no event';
}

/** "with event e2, " for all of an occurrence's events but this one. */
function together(occurrence: Occurrence, event: TocsinEvent): string {
  const others = eventsOf(occurrence).filter((each) => each !== event);
  return others.length ? `with ${nameEvents(others)}, ` : '';
}

/** What an occurrence that waits for this child needs next. */
function awaited(node: CompiledNode, child: number): string {
  const others = node.children.filter(
    ({ kind, position }) => kind !== 'not' && (node.kind === 'seq' ? position > child : position !== child),
  );
  const labels = others.map(({ source }) => labelOf(source));
  return listWords(labels, node.kind === 'seq' ? 'and then' : 'and');
}

/**
 * Puts into words what becomes of events in one run. It hooks into the run's trace, which costs nothing until then,
 * so the same code explains a backtest as it goes and the broker's history when that is replayed.
 */
export class Explainer {
  /** By key and node: what last stopped waiting there, and why. It answers "why was nothing waiting?". */
  private readonly departures = new Map<string, string>();

  constructor(
    private readonly run: Run,
    private readonly wanted: (event: TocsinEvent) => boolean,
    private readonly tell: (event: TocsinEvent, step: WhyStep) => void,
  ) {
    // The machine may have been compiled from another pattern of this shape, whose nodes have other topics and conditions.
    const own = <Node extends CompiledNode>({ index }: Node): Node => run.detection.pattern.nodes[index] as Node;
    run.detection.follow((node, occurrence, reason) =>
      this.traced(
        own(node),
        occurrence,
        reason.kind === 'correlation' ? { ...reason, node: own(reason.node) } : reason,
      ),
    );
    run.observer = (notify, occurrence, verdict) => this.judged(notify, occurrence, verdict);
    if (run.eventClock) {
      run.eventClock.onLate = ({ event, leaves }, clock) => {
        const text = `it came ${describeDuration(clock - event.time)} too late: the event clock already stood at ${formatTime(clock)}`;
        if (leaves.length && wanted(event)) this.say(event, undefined, { outcome: 'ended', text });
      };
    }
  }

  /** To be called just before the engine accepts the event, with its time already reached. */
  arrives(event: TocsinEvent): void {
    if (!this.wanted(event)) return;
    const { subscription, detection } = this.run;
    const leaves = detection.pattern.leaves.filter(({ source }) => topicMatches(source.topic, event.topic));
    const own = event.source === sourceOf(subscription.id) && event.form === 'match';
    const text = own
      ? 'a subscription never receives its own matches'
      : `its topic is ${event.topic}, and this subscription reads ${listWords(topicsReadBy(subscription), 'and')}`;
    if (own || !leaves.length) this.say(event, undefined, { outcome: 'failed', text }, null, event.arrival);
    for (const leaf of own ? [] : leaves) {
      const { each } = leaf.source;
      const items = each ? this.run.splitter!.itemsFor(leaf, event) : [event];
      for (const item of items) {
        const said = this.atLeaf(leaf, item, event);
        this.say(item, leaf, said, leaf.keyOf?.(item) ?? null, event.arrival);
      }
      if (items.length) continue;
      const reading = { environment: detection.pattern.environment, event };
      const isNull = compileExpression(each!.list, reading.environment)(event) === null;
      const text = isNull ? whyNull(each!.list, reading) : `${printExpression(each!.list)} was an empty list`;
      this.say(event, leaf, { outcome: 'failed', text }, null, event.arrival);
    }
  }

  /** `event` is `whole`, or an item of it. */
  private atLeaf({ source, extras, keyOf }: Leaf, event: TocsinEvent, whole: TocsinEvent): Said {
    const reading = { environment: this.run.detection.pattern.environment, event };
    const { by, each, condition = each?.condition } = source;
    if (condition && !compileCondition(condition, reading.environment)(event))
      return { outcome: 'failed', text: whyNot(condition, reading) };
    for (const { attribute, test } of extras) {
      try {
        if (!test(whole)) return { outcome: 'failed', text: `its ${attribute} is not true of the body` };
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        return { outcome: 'failed', text: `its ${attribute} could not be tested: ${error.message}` };
      }
    }
    if (!keyOf || keyOf(event) !== undefined)
      return { outcome: 'passed', text: condition ? 'it met the condition' : 'it is on this topic' };
    const parts: Expression = { kind: 'call', name: 'concat', args: by as Expression[] };
    return {
      outcome: 'failed',
      text: `it has no key: ${whyNull((by as Expression[]).length > 1 ? parts : (by as Expression[])[0]!, reading)}`,
    };
  }

  private say(
    event: TocsinEvent,
    node: CompiledNode | undefined,
    said: Said,
    key = this.run.detection.key,
    time = this.run.detection.now,
  ): void {
    const item = this.run.splitter && /#(\d+)$/.exec(event.id)?.[1];
    this.tell(event, {
      node: node?.source.id ?? null,
      label: node ? labelOf(node.source) : '',
      key,
      time: formatTime(time),
      ...said,
      ...(item && { text: `item ${item}: ${said.text}` }),
    });
  }

  private departureKey(node: CompiledNode): string {
    return `${node.index} ${this.run.detection.key}`;
  }

  private depart(node: CompiledNode, occurrence: Occurrence, how: string): void {
    if (this.departures.size >= MAX_DEPARTURES) this.departures.clear();
    this.departures.set(this.departureKey(node), `${nameEvents(eventsOf(occurrence))} ${how}`);
  }

  private traced(node: CompiledNode, occurrence: Occurrence, reason: Reason): void {
    if (reason.kind === 'expired') this.depart(node, occurrence, 'had expired');
    if (reason.kind === 'used-up' && reason.by) this.depart(node, reason.by, 'had been used up');
    if (reason.kind === 'forbidden') {
      const [by] = eventsOf(reason.by) as [TocsinEvent];
      this.depart(node, occurrence, `had been cancelled by event ${by.ownId}`);
      if (this.wanted(by))
        this.say(by, node, { outcome: 'passed', text: `it cancelled ${nameEvents(eventsOf(occurrence))}` });
    }
    for (const event of eventsOf(occurrence)) {
      const said = this.wanted(event) ? this.describe(node, occurrence, reason, event) : undefined;
      if (said) this.say(event, node, said);
    }
  }

  private describe(node: CompiledNode, occurrence: Occurrence, reason: Reason, event: TocsinEvent): Said | undefined {
    const { environment } = this.run.detection.pattern;
    const company = together(occurrence, event);
    const within = 'within' in node ? formatDuration(node.within) : '';
    const failed = (text: string): Said => ({ outcome: 'failed', text });
    const ended = (text: string): Said => ({ outcome: 'ended', text });
    switch (reason.kind) {
      case 'occurred':
        // At the root, the match says it better.
        return node.parent < 0 ? undefined : { outcome: 'passed', text: `${company}it made this node occur` };
      case 'waits':
        return { outcome: 'waiting', text: `${company}it began to wait for ${awaited(node, reason.child)}` };
      case 'lacks': {
        const before = this.departures.get(this.departureKey(node));
        return failed(
          `no ${labelOf(node.children[reason.child]!.source)} was waiting to go with it${before ? `; earlier, ${before}` : ''}`,
        );
      }
      case 'too-long':
        return failed(
          `${company}it took ${describeDuration(this.run.detection.now - occurrence.begin)}, not less than ${within}`,
        );
      case 'guard': {
        const { guard } = node.source as { guard: Expression };
        return failed(
          `${company}it failed the guard: ${whyNot(guard, { environment, event: lastEventOf(occurrence), places: readsOf(occurrence) })}`,
        );
      }
      case 'correlation':
        return failed(
          `${company}${whyNot(reason.node.source.correlation!, { environment, event: reason.event, places: reason.places })}`,
        );
      case 'forbidden':
        return ended(`${company}it was cancelled by ${nameEvents(eventsOf(reason.by))}`);
      case 'used-up':
        if (reason.by && eventsOf(reason.by).includes(event)) return undefined;
        return ended(
          reason.by
            ? `${company}it stopped waiting, as ${nameEvents(eventsOf(reason.by))} were used up`
            : `${company}it was used up already`,
        );
      case 'expired':
        return ended(
          `it waited ${describeDuration(this.run.detection.now - occurrence.end)} for ${awaited(node, reason.child)}, then expired`,
        );
      case 'hidden':
        return ended(`the newer ${nameEvents(eventsOf(reason.by))} took its place`);
      case 'held':
        return {
          outcome: 'waiting',
          text: `${company}it is held until ${formatTime(reason.until)}, in case ${listWords(node.children.at(-1)!.children.map(({ source }) => labelOf(source)))} comes`,
        };
      case 'capped':
        return ended(
          reason.cap === 'work'
            ? 'the search was cut short at the cap on work'
            : 'it was dropped at the cap on waiting occurrences',
        );
      case 'said':
        return { outcome: 'noted', text: typeof reason.what === 'string' ? reason.what : reason.what() };
    }
  }

  private judged(notify: Notify, occurrence: Occurrence, verdict: Verdict): void {
    const { environment, root, nodes } = this.run.detection.pattern;
    const usedUp = occurrence.places.some(({ arrival }) => arrival.usedAt?.includes(root.index));
    if (usedUp && 'match' in verdict) this.depart(root, occurrence, `had been used up by match ${verdict.match.id}`);
    for (const { event, node } of occurrence.places) {
      if (!this.wanted(event)) continue;
      if ('match' in verdict) {
        const { id, cleared } = verdict.match;
        const text = `it filled the place of ${labelOf(nodes[node]!.source)} in ${cleared ? 'the clearing ' : ''}match ${id}${usedUp ? ', and was used up by it' : ''}`;
        this.say(event, root, { outcome: 'matched', text, match: id });
      } else if (verdict.refused === 'limit') {
        const per = notify.limit!.per === 'day' ? 'day' : formatDuration(notify.limit!.per);
        this.say(event, root, {
          outcome: 'ended',
          text: `the pattern occurred, but was held back by the limit of once per ${per}: the last match was at ${formatTime(verdict.since)}`,
        });
      } else {
        const why = whyNot(notify.when!, { environment, event: lastEventOf(occurrence), places: readsOf(occurrence) });
        this.say(event, root, {
          outcome: 'failed',
          text: `the pattern occurred, but not for the <notify> on ${notify.topic}: ${why}`,
        });
      }
    }
  }
}
