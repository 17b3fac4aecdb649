import {
  TextError,
  compileCondition,
  parseCondition,
  quote,
  topicFilterFault,
  type Disposable,
  type Expression,
  type Interest,
  type Principal,
  type TocsinEvent,
} from '../../../../sdk/internal.ts';
import { flagsOf } from '../sender.ts';
import { Reason, Refusal, type Qos } from '../wire/codes.ts';
import type { SessionClient, SessionContext } from './contracts.ts';
import type { SendQueue } from './send-queue.ts';
import type { SubscriptionOptions } from './session-store.ts';
import type { Member } from './share-queue.ts';
import { SHARE_PREFIX, sharedTopic, type Share } from './shares.ts';

export interface SubscribingSession extends SessionContext {
  readonly source: string;
  readonly principal: Principal;
  readonly client: SessionClient | undefined;
  readonly sendQueue: SendQueue;
  readonly subscribers: { merge(told: Subscriber, event: TocsinEvent): boolean };
}

const NO_IDS: readonly number[] = [];

/** [MQTT-3.8.4-8] */
export const lower = (a: Qos, b: Qos): Qos => (a < b ? a : b);

function readSelector(selector: string): Expression {
  try {
    return parseCondition(selector);
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    const place = `character ${error.span.start + 1}`;
    throw new Refusal(Reason.implementationSpecific, `The selector cannot be read at ${place}: ${error.message}.`);
  }
}

/** One topic filter of one session: what MQTT calls a subscription. Making one subscribes, or throws the refusal. */
export class Subscriber implements Interest, Member, Disposable {
  readonly topic: string;
  readonly condition: Expression | undefined;
  readonly durable: boolean;
  readonly ids: readonly number[];
  /** It takes every event of its topics as it is, so one copy can serve it and others like it. */
  readonly isPlain: boolean;
  private readonly convert: ((event: TocsinEvent) => TocsinEvent) | undefined;
  private readonly share: Share | undefined;
  private readonly interest: Disposable;
  private catchingUp: Disposable | undefined;

  constructor(
    readonly session: SubscribingSession,
    readonly options: SubscriptionOptions,
  ) {
    const { filter, qos, id, selector, format } = options;
    const isShared = filter.startsWith(SHARE_PREFIX);
    this.topic = isShared ? sharedTopic(filter) : filter;
    const fault = topicFilterFault(this.topic);
    if (fault) throw new Refusal(Reason.badFilter, `The topic filter ${quote(filter)} ${fault}.`);
    this.condition = selector?.trim() ? readSelector(selector) : undefined;
    this.convert = format === undefined ? undefined : session.hub.context.broker.converter(format);
    this.durable = qos > 0 && session.store !== undefined;
    this.ids = id === undefined ? NO_IDS : [id];
    this.isPlain = !isShared && !this.condition && !this.convert;
    this.interest = session.broker.subscribe(this);
    this.share = isShared ? session.hub.shares.join(this) : undefined;
  }

  receive(event: TocsinEvent): void {
    if (this.share) this.share.receive(this, event);
    else if (this.wants(event) && !(this.isPlain && this.session.subscribers.merge(this, event))) this.offer(event);
  }

  /** [MQTT-3.8.3-3] */
  wants(event: TocsinEvent): boolean {
    return !this.options.noLocal || event.source !== this.session.source;
  }

  /** [MQTT-3.3.1-12], [MQTT-3.3.1-13] */
  offer(event: TocsinEvent, retain = event.retained && this.options.retainAsPublished): void {
    const flags = flagsOf(lower(event.qos, this.options.qos), retain);
    this.session.sendQueue.offer(this.convert ? this.convert(event) : event, flags, this.ids);
  }

  /** Only a QoS 1 event may go on to another member if this one drops: [MQTT-4.8.2-4], [MQTT-4.8.2-5]. */
  take(event: TocsinEvent, done: () => void): void {
    if (lower(event.qos, this.options.qos) === 1) {
      const flags = flagsOf(1, event.retained && this.options.retainAsPublished);
      return this.session.sendQueue.borrow(this.convert ? this.convert(event) : event, flags, this.ids, done);
    }
    this.offer(event);
    done();
  }

  /** Sends the retained values, or the last event of each topic. A shared subscription gets neither (section 4.8.2). */
  catchUp(lastValues: boolean): void {
    if (this.share) return;
    const { broker, hub } = this.session;
    const passes = this.condition && compileCondition(this.condition, { tables: hub.context.broker.tables });
    const take = (event: TocsinEvent): void => {
      if (this.wants(event) && (!passes || passes(event))) this.offer(event, true);
    };
    this.catchingUp = lastValues ? broker.sendLastValues(this.topic, take) : broker.sendRetained(this.topic, take);
  }

  dispose(): void {
    this.interest.dispose();
    this.catchingUp?.dispose();
    if (this.share) this.session.hub.shares.leave(this.share, this);
  }
}
