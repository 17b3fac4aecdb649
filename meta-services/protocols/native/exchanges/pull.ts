import type { BrokerAccess, Exchange, Input } from '../../../../sdk/internal.ts';

/** A call's input, where `id` is the request's and so cannot be the subscription's. */
type Request<Name extends 'subscriptions.pull' | 'subscriptions.ack'> = Omit<Input<Name>, 'id'> & {
  subscription: string;
};

export const pullExchange = ({ api }: BrokerAccess): Exchange => ({
  // A match may be acknowledged on another connection than it was pulled on, so either message may come first.
  description: `<exchange name="pull" after="authenticate">
  <message name="pull" direction="in" answer="pulled">
    <field name="subscription" type="string" required="true"/>
    <field name="max" type="int"/>
    <field name="wait" type="double"/>
    <field name="lease" type="double"/>
  </message>
  <message name="pulled" direction="out">
    <field name="matches" type="list" required="true"/>
  </message>
  <message name="acknowledge" direction="in" answer="acknowledged">
    <field name="subscription" type="string" required="true"/>
    <field name="ids" type="list" required="true"/>
  </message>
  <message name="acknowledged" direction="out">
    <field name="count" type="int" required="true"/>
  </message>
  <sequence>
    <repeat><choice><step message="pull"/><step message="acknowledge"/></choice></repeat>
  </sequence>
</exchange>`,
  handlers: {
    async pull({ subscription: id, ...rest }: Request<'subscriptions.pull'>, conversation) {
      const abort = new AbortController();
      const waiting = conversation.own({ dispose: () => abort.abort() });
      try {
        return await api.as(conversation.principal).call('subscriptions.pull', { id, ...rest }, abort.signal);
      } finally {
        waiting.dispose();
      }
    },

    async acknowledge({ subscription: id, ids }: Request<'subscriptions.ack'>, { principal }) {
      return { count: (await api.as(principal).call('subscriptions.ack', { id, ids })).acknowledged };
    },
  },
});
