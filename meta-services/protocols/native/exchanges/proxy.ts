import {
  Finding,
  InputError,
  NotFoundError,
  ProxyReport,
  ProxyRequest,
  TocsinError,
  UnavailableError,
  detectedNote,
  eventOfFields,
  toProblemDetails,
  z,
  type BrokerAccess,
  type Conversation,
  type EventFields,
  type Exchange,
  type Forwarded,
  type ProxyEnd,
} from '../../../../sdk/internal.ts';
import type { Streams } from '../streams.ts';
import { shaped } from './shaped.ts';

const DESCRIPTION = `<exchange name="proxy" after="authenticate">
  <message name="proxy-ask" direction="in"><field name="request" type="hashtable" required="true"/></message>
  <message name="proxy-assembly" direction="out"><field name="assembly" type="hashtable" required="true"/></message>
  <message name="proxy-wants" direction="out">
    <field name="reset" type="boolean" required="true"/>
    <field name="added" type="list" required="true"/>
    <field name="removed" type="list" required="true"/>
  </message>
  <message name="proxy-report" direction="in"><field name="report" type="hashtable" required="true"/></message>
  <message name="proxy-forward" direction="in" answer="proxy-forwarded">
    <field name="stream" type="string" required="true"/>
    <field name="items" type="list" required="true"/>
  </message>
  <message name="proxy-forwarded" direction="out">
    <field name="refused" type="list" required="true"/>
    <field name="stopped" type="hashtable"/>
  </message>
  <message name="proxy-forget" direction="in"><field name="stream" type="string" required="true"/></message>
  <sequence>
    <step message="proxy-ask"/>
    <repeat>
      <choice>
        <step message="proxy-ask"/><step message="proxy-report"/>
        <step message="proxy-forward"/><step message="proxy-forget"/>
      </choice>
    </repeat>
  </sequence>
</exchange>`;

const text = z.string().optional();
const Numbered = z.array(z.looseObject({ n: z.int().min(1) })).max(10_000);
const EventItem = z.object({
  detected: z.array(z.string().max(100)).max(10_000).optional(),
  event: z.strictObject({
    ...{ topic: z.string(), text, base64: text, contentType: text, eventId: text },
    ...{ data: z.unknown().optional(), time: z.unknown().optional(), expires: z.unknown().optional() },
    headers: z.record(z.string(), z.unknown()).optional(),
    priority: z.number().optional(),
    retained: z.boolean().optional(),
  }),
});

type Talk = Conversation<{ end?: ProxyEnd }>;

function keyOf(stream: string, { principal }: Talk): string {
  if (stream.length > 100) throw new InputError('The name of a stream has 100 characters at most. Shorten it.');
  return JSON.stringify([principal.name, stream]);
}

function take(item: Record<string, unknown>, { state, session }: Talk): Promise<void> | undefined {
  if (item.finding !== undefined) return state.end!.adopt(shaped(Finding, 'finding', item.finding));
  const { event, detected } = shaped(EventItem, 'items', item);
  return session.publish({ ...eventOfFields(event as EventFields), native: detected && detectedNote(detected) });
}

export const proxyExchange = ({ proxies, storage }: BrokerAccess, streams: Streams): Exchange<Talk['state']> => ({
  description: DESCRIPTION,
  state: () => ({}),
  handlers: {
    'proxy-ask'({ request }: { request: unknown }, conversation) {
      const { state } = conversation;
      if (!state.end) {
        if (!proxies) throw new NotFoundError('This broker assembles no proxies.');
        state.end = proxies.open(conversation, {
          assembled: (assembly) => conversation.send('proxy-assembly', { assembly }),
          wanted: (change) => conversation.send('proxy-wants', change),
        });
        conversation.own(state.end);
      }
      state.end.ask(shaped(ProxyRequest, 'request', request));
    },

    'proxy-report': ({ report }: { report: unknown }, { state }) =>
      state.end!.report(shaped(ProxyReport, 'report', report)),

    async 'proxy-forward'({ stream, items }: { stream: string; items: unknown }, conversation) {
      const key = keyOf(stream, conversation);
      const answer: Forwarded = { refused: [] };
      const before = streams.through(key);
      let [through, mustBeSaved] = [before, false];
      for (const item of shaped(Numbered, 'items', items)) {
        const { n } = item;
        try {
          // A repeat is not taken again, but the first may still be on its way to the disk.
          const saving = n > through ? take(item, conversation) : storage.saved();
          saving?.catch(() => undefined);
          mustBeSaved ||= saving !== undefined;
        } catch (error) {
          if (!(error instanceof TocsinError)) throw error;
          const refusal = { n, problem: toProblemDetails(error) };
          // It may be taken later, and those behind it must not overtake it.
          if (error instanceof UnavailableError) answer.stopped = refusal;
          else answer.refused.push(refusal);
        }
        if (answer.stopped) break;
        through = Math.max(through, n);
      }
      if (through > before) streams.move(key, through);
      if (mustBeSaved) await storage.saved();
      return { ...answer };
    },

    'proxy-forget': ({ stream }: { stream: string }, conversation) => streams.forget(keyOf(stream, conversation)),
  },
});
