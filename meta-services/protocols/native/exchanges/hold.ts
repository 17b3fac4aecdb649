import {
  ConflictError,
  InputError,
  fieldsOf,
  readWhen,
  type BrokerContext,
  type Consumption,
  type Conversation,
  type Disposable,
  type Exchange,
  type MessageFields,
  type Queue,
} from '../../../../sdk/internal.ts';
import type { Settings } from '../settings.ts';
import { Named } from './named.ts';

const MAX_TAKEN = 10_000;
const MAX_TAKEN_BYTES = 2 ** 19;
const MAX_WAIT = 300;

interface Request {
  name: string;
  topic: string;
  when?: string;
  max?: number;
  wait?: number;
}

/** The events that wait in the broker for one pull consumer. */
class Held implements Disposable {
  private readonly queue: Queue;
  private readonly subscribed: Disposable;
  private readonly consumption: Consumption;
  private taking: { events: MessageFields[]; max: number; bytes: number; finish(): void } | undefined;

  constructor(
    private readonly context: BrokerContext<Settings>,
    name: string,
    { topic, when }: Request,
    { session }: Conversation,
  ) {
    const { maxBacklogMessages: maxEvents, maxBacklogBytes: maxBytes } = context.settings;
    const condition = readWhen(when);
    this.subscribed = session.subscribe({ topic, condition, receive: (event) => void this.queue.add(event) });
    this.queue = context.broker.openQueue({
      ...{ kind: 'pull-consumer', name, durable: false, maxEvents, maxBytes, ignorePriority: true },
      whenFull: 'drop-oldest',
      spills: ({ qos }) => qos > 0,
      dropped: () => session.dropped(1),
    });
    this.consumption = this.queue.consume({
      isReady: () =>
        !!this.taking && this.taking.events.length < this.taking.max && this.taking.bytes < MAX_TAKEN_BYTES,
      deliver: (delivery) => {
        const [taking, { event }] = [this.taking!, delivery];
        delivery.acknowledge();
        if (!session.mayRead(event)) return;
        taking.bytes += event.size;
        // Later in this turn, so that those behind it come along.
        if (taking.events.push({ source: event.source, ...fieldsOf(event) }) === 1)
          queueMicrotask(() => taking.finish());
      },
    });
  }

  take(max: number, wait: number): Promise<MessageFields[]> {
    if (this.taking) throw new ConflictError('This consumer is already waiting for events. Wait for that answer.');
    return new Promise((resolve) => {
      const finish = (): void => {
        timer.dispose();
        if (this.taking === taking) this.taking = undefined;
        resolve(taking.events);
      };
      const taking = (this.taking = { events: [], max, bytes: 0, finish });
      const timer = this.context.clock.after(wait * 1000, finish);
      this.consumption.wake();
      // What is next may have to come from the disk first.
      if (!wait && !taking.events.length) void this.queue.settled().then(finish);
    });
  }

  dispose(): void {
    this.taking?.finish();
    this.subscribed.dispose();
    this.queue.destroy();
  }
}

export function holdExchange(context: BrokerContext<Settings>): Exchange<Named<Disposable & { held: Held }>> {
  let serial = 0;
  return {
    description: `<exchange name="hold" after="authenticate">
  <message name="hold" direction="in">
    <field name="name" type="string" required="true"/>
    <field name="topic" type="string" required="true"/>
    <field name="when" type="string"/>
  </message>
  <message name="hold-take" direction="in" answer="hold-taken">
    <field name="name" type="string" required="true"/>
    <field name="max" type="int"/>
    <field name="wait" type="double"/>
  </message>
  <message name="hold-taken" direction="out"><field name="events" type="list" required="true"/></message>
  <message name="hold-end" direction="in"><field name="name" type="string" required="true"/></message>
  <sequence>
    <repeat><choice><step message="hold"/><step message="hold-take"/><step message="hold-end"/></choice></repeat>
  </sequence>
</exchange>`,
    state: () => new Named(context.settings.maxSubscriptions),
    handlers: {
      hold(request: Request, conversation) {
        conversation.state.vet(request.name);
        const held = new Held(context, `${conversation.principal.name} ${++serial}`, request, conversation);
        conversation.state.set(request.name, { ...conversation.own(held), held });
      },
      async 'hold-take'({ name, max = 100, wait = 0 }: Request, { state }) {
        if (max < 1 || max > MAX_TAKEN || wait < 0 || wait > MAX_WAIT)
          throw new InputError(`Give a max from 1 to ${MAX_TAKEN}, and a wait from 0 to ${MAX_WAIT} seconds.`);
        return { events: await state.need(name).held.take(max, wait) };
      },
      'hold-end': ({ name }: Request, { state }) => state.end(name),
    },
  };
}
