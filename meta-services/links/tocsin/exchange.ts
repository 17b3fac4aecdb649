import {
  ForbiddenError,
  messageOf,
  quote,
  type BrokerContext,
  type Exchange,
  type Principal,
} from '../../../sdk/internal.ts';
import type { Piece } from './channel.ts';
import type { Joined, Network } from './network.ts';
import type { Settings } from './settings.ts';
import { Greeting, checked } from './shapes.ts';

const GREETING = `<field name="broker" type="string" required="true"/>
    <field name="maxFrame" type="long" required="true"/>`;
const PIECE = `<field name="text" type="string" required="true"/>
    <field name="more" type="boolean"/>`;

const DESCRIPTION = `<exchange name="link" after="authenticate">
  <message name="link-open" direction="in" answer="link-opened">
    ${GREETING}
  </message>
  <message name="link-opened" direction="out">
    ${GREETING}
  </message>
  <message name="link-in" direction="in">
    ${PIECE}
  </message>
  <message name="link-out" direction="out">
    ${PIECE}
  </message>
  <message name="link-closed" direction="out">
    <field name="detail" type="string" required="true"/>
  </message>
  <sequence><step message="link-open"/><repeat><step message="link-in"/></repeat></sequence>
</exchange>`;

/** Takes the links that other brokers dial. */
export function linkExchange(context: BrokerContext<Settings>, network: Network): Exchange<{ joined?: Joined }> {
  // A linked broker is believed about the map, and about who its clients are.
  const refusalOf = ({ name, role }: Principal): string | undefined =>
    context.broker.hasAccounts && role !== 'admin' && !context.settings.accounts.includes(name)
      ? `${quote(name)} may not link to ${network.name}. Add it to the accounts of link.tocsin there.`
      : undefined;
  const linked = new Map<(reason: unknown) => void, Principal>();
  context.followSettings(['accounts'], () => {
    for (const [fail, principal] of linked) if (refusalOf(principal)) fail(refusalOf(principal));
  });
  return {
    description: DESCRIPTION,
    state: () => ({}),
    handlers: {
      'link-open'(fields: unknown, conversation) {
        const { principal, session, address, state } = conversation;
        const refusal = refusalOf(principal);
        if (refusal) throw new ForbiddenError(refusal);
        const fail = (reason: unknown): void => {
          conversation.send('link-closed', { detail: messageOf(reason) });
          held.dispose();
        };
        // Joining has things to say at once, and those must follow this handler's answer.
        const send = (piece: Piece): void => queueMicrotask(() => conversation.send('link-out', { ...piece }));
        const joined = (state.joined = network.join({ far: checked(Greeting, fields), address, send, fail }, session));
        linked.set(fail, principal);
        const held = conversation.own({
          dispose: () => (linked.delete(fail), joined.leave('The connection has closed.')),
        });
        return network.greeting;
      },
      'link-in': (piece: Piece, { state }) => state.joined!.receive(piece),
    },
  };
}
