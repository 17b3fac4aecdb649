import {
  EVENT_FIELDS,
  InputError,
  compileCondition,
  fieldsOf,
  readWhen,
  toProblemDetails,
  type ApiHost,
  type BrokerAccess,
  type Conversation,
  type Exchange,
  type LookupTables,
  type TocsinError,
  type TocsinEvent,
} from '../../../../sdk/internal.ts';
import { Named } from './named.ts';

const DESCRIPTION = `<exchange name="subscribe" after="authenticate">
  <message name="subscribe" direction="in">
    <field name="name" type="string" required="true"/>
    <field name="topic" type="string"/>
    <field name="when" type="string"/>
    <field name="last" type="boolean"/>
    <field name="subscription" type="string"/>
    <field name="after" type="string"/>
  </message>
  <message name="unsubscribe" direction="in">
    <field name="name" type="string" required="true"/>
  </message>
  <message name="event" direction="out">
    <field name="name" type="string" required="true"/>
    <field name="source" type="string" required="true"/>
    ${EVENT_FIELDS}
  </message>
  <message name="match" direction="out">
    <field name="name" type="string" required="true"/>
    <field name="match" type="hashtable" required="true"/>
  </message>
  <message name="ended" direction="out">
    <field name="name" type="string" required="true"/>
    <field name="problem" type="hashtable" required="true"/>
  </message>
  <message name="dropped" direction="out">
    <field name="count" type="long" required="true"/>
  </message>
  <sequence>
    <repeat><choice><step message="subscribe"/><step message="unsubscribe"/></choice></repeat>
  </sequence>
</exchange>`;

interface Request {
  name: string;
  topic?: string;
  when?: string;
  last?: boolean;
  subscription?: string;
  after?: string;
}

function followTopic(
  tables: LookupTables,
  topic: string,
  { name, when, last }: Request,
  conversation: Conversation<Named>,
): void {
  const { session, state } = conversation;
  const condition = readWhen(when);
  const receive = (event: TocsinEvent): void => conversation.send('event', { name, ...fieldsOf(event) });
  const held = [session.subscribe({ topic, condition, receive })];
  state.set(name, conversation.own({ dispose: () => held.forEach((each) => each.dispose()) }));
  if (!last) return;
  const wants = condition && compileCondition(condition, { tables });
  held.push(session.sendLastValues(topic, (event) => (!wants || wants(event)) && receive(event)));
}

async function followMatches(
  api: ApiHost,
  id: string,
  { name, after }: Request,
  conversation: Conversation<Named>,
): Promise<void> {
  const { state, principal } = conversation;
  const abort = new AbortController();
  const following = conversation.own({ dispose: () => abort.abort() });
  const forget = (): void => {
    following.dispose();
    if (state.get(name) === following) state.delete(name);
  };
  const end = (reason: TocsinError): void => {
    forget();
    conversation.send('ended', { name, problem: toProblemDetails(reason) });
  };
  state.set(name, following);
  try {
    const item = (match: unknown): void => conversation.send('match', { name, match });
    await api.as(principal).watch('subscriptions.stream', { id, after }, { item, end }, abort.signal);
  } catch (error) {
    forget();
    throw error;
  }
}

export const subscribeExchange = ({ api, tables }: BrokerAccess, most: number): Exchange<Named> => ({
  description: DESCRIPTION,
  state: () => new Named(most),
  handlers: {
    subscribe(request: Request, conversation) {
      const { name, topic, when, last, subscription, after } = request;
      conversation.state.vet(name);
      if (topic !== undefined && (subscription ?? after) === undefined)
        return followTopic(tables, topic, request, conversation);
      if (subscription !== undefined && (topic ?? when ?? last) === undefined)
        return followMatches(api, subscription, request, conversation);
      throw new InputError('Give either a topic, perhaps with when and last, or a subscription, perhaps with after.');
    },

    unsubscribe: ({ name }: Request, { state }) => state.end(name),
  },
});
