import type { Conversation, Exchange, Mesh } from '../../../sdk/internal.ts';
import type { Holds } from './holds.ts';
import { Follow, SUBJECT, homeOf, read, type Answer, type Request } from './requests.ts';

const DESCRIPTION = `<exchange name="mobility" after="authenticate">
  <message name="move-start" direction="in" answer="move-started">
    <field name="follow" type="list" required="true"/>
  </message>
  <message name="move-started" direction="out">
    <field name="ticket" type="string" required="true"/>
  </message>
  <message name="move-in" direction="in" answer="moved-in">
    <field name="ticket" type="string" required="true"/>
    <field name="visit" type="int"/>
  </message>
  <message name="moved-in" direction="out">
    <field name="visit" type="int" required="true"/>
    <field name="held" type="int" required="true"/>
  </message>
  <message name="move-next" direction="in" answer="move-batch">
    <field name="after" type="long"/>
  </message>
  <message name="move-batch" direction="out">
    <field name="events" type="list" required="true"/>
    <field name="dropped" type="long" required="true"/>
  </message>
  <message name="move-out" direction="in">
    <field name="after" type="long"/>
  </message>
  <message name="move-end" direction="in">
    <field name="ticket" type="string" required="true"/>
  </message>
  <sequence>
    <repeat>
      <choice>
        <step message="move-start"/>
        <sequence>
          <step message="move-in"/>
          <repeat><step message="move-next"/></repeat>
          <optional><step message="move-out"/></optional>
        </sequence>
        <step message="move-end"/>
      </choice>
    </repeat>
  </sequence>
</exchange>`;

type Stay = Pick<Request, 'ticket' | 'visit'>;
type Progress = Pick<Request, 'after'>;

/** The broker that a client is at keeps only its ticket, so nothing is lost with that broker or with the connection. */
export function mobilityExchange(mesh: Mesh, holds: Holds): Exchange<Stay> {
  const ask = (request: Omit<Request, 'user'>, { principal }: Conversation<Stay>): Promise<Answer> =>
    mesh.ask<Answer>(homeOf(request.ticket), SUBJECT, { ...request, user: principal.name });
  return {
    description: DESCRIPTION,
    state: () => ({ ticket: '' }),
    handlers: {
      'move-start': async ({ follow }: { follow: unknown }, { principal }) => ({
        ticket: await holds.start(principal, read(Follow, follow, 'The list to follow')),
      }),
      async 'move-in'({ ticket, visit }: Stay, conversation) {
        const answer = await ask({ verb: 'in', ticket, visit }, conversation);
        Object.assign(conversation.state, { ticket, visit: answer.visit });
        return answer;
      },
      'move-next': ({ after }: Progress, conversation) =>
        ask({ ...conversation.state, verb: 'next', after }, conversation),
      'move-out': ({ after }: Progress, conversation) =>
        ask({ ...conversation.state, verb: 'out', after }, conversation),
      'move-end': ({ ticket }: Stay, conversation) => ask({ verb: 'end', ticket }, conversation),
    },
  };
}
