import {
  readWhen,
  toRecord,
  z,
  type BrokerAccess,
  type Disposable,
  type Exchange,
  type MessageFields,
  type TocsinEvent,
} from '../../../../sdk/internal.ts';
import { Named } from './named.ts';
import { shaped } from './shaped.ts';

const Wants = z.array(z.strictObject({ topic: z.string(), when: z.string().optional() })).max(500);

const Filters = z.array(z.string()).max(500);

const recordOf = (event: TocsinEvent): MessageFields => ({
  ...toRecord(event),
  ...{ id: event.ownId, time: event.ownTime, native: undefined },
});

interface Request {
  name: string;
  wants: unknown;
  last?: boolean;
  /** Topic filters whose retained values it begins with. */
  retained?: unknown;
}

/** Gives a subscriber's own engine what the broker's gets: each event once and whole, and the time, in one order. */
export const tapExchange = (broker: BrokerAccess, most: number): Exchange<Named> => ({
  description: `<exchange name="tap" after="authenticate">
  <message name="tap" direction="in">
    <field name="name" type="string" required="true"/>
    <field name="wants" type="list" required="true"/>
    <field name="last" type="boolean"/>
    <field name="retained" type="list"/>
  </message>
  <message name="tap-tick" direction="in"><field name="name" type="string" required="true"/></message>
  <message name="tap-end" direction="in"><field name="name" type="string" required="true"/></message>
  <message name="tapped" direction="out">
    <field name="name" type="string" required="true"/>
    <field name="event" type="hashtable"/>
    <field name="time" type="double"/>
    <field name="retained" type="boolean"/>
  </message>
  <sequence>
    <repeat><choice><step message="tap"/><step message="tap-tick"/><step message="tap-end"/></choice></repeat>
  </sequence>
</exchange>`,
  state: () => new Named(most),
  handlers: {
    tap({ name, wants: given, last, retained = [] }: Request, conversation) {
      const { state, session } = conversation;
      state.vet(name);
      const wants = shaped(Wants, 'wants', given);
      const filters = shaped(Filters, 'retained', retained);
      let previous: TocsinEvent | undefined;
      const receive = (event: TocsinEvent): void => {
        if (event !== previous) conversation.send('tapped', { name, event: recordOf(event) });
        previous = event;
      };
      const interests: Disposable[] = [];
      const tap = conversation.own({ dispose: () => interests.forEach((each) => each.dispose()) });
      try {
        for (const { topic, when } of wants)
          interests.push(session.subscribe({ topic, condition: readWhen(when), receive }));
      } catch (error) {
        tap.dispose();
        throw error;
      }
      state.set(name, tap);
      conversation.send('tapped', { name, time: broker.now() });
      const sent = new Set<string>();
      const sendOnce = (event: TocsinEvent): void => {
        if (!sent.has(event.topic)) conversation.send('tapped', { name, event: recordOf(event), retained: true });
        sent.add(event.topic);
      };
      interests.push(...filters.map((topic) => session.sendRetained(topic, sendOnce)));
      for (const { topic } of last ? wants : []) interests.push(session.sendLastValues(topic, receive));
    },
    'tap-tick'({ name }: Request, conversation) {
      conversation.state.need(name);
      conversation.send('tapped', { name, time: broker.now() });
    },
    'tap-end': ({ name }: Request, { state }) => state.end(name),
  },
});
