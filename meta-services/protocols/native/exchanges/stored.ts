import type { BrokerAccess, Exchange, Precondition } from '../../../../sdk/internal.ts';

interface Request {
  subscription: string;
  text: string;
  ifRevision?: Precondition;
  from?: string;
}

export const storedExchange = ({ api }: BrokerAccess): Exchange => ({
  description: `<exchange name="stored" after="authenticate">
  <message name="stored-put" direction="in">
    <field name="subscription" type="string" required="true"/>
    <field name="text" type="string" required="true"/>
    <field name="ifRevision" type="any"/>
    <field name="from" type="string"/>
  </message>
  <message name="stored-delete" direction="in">
    <field name="subscription" type="string" required="true"/>
    <field name="ifRevision" type="any"/>
  </message>
  <message name="stored-get" direction="in" answer="stored-text">
    <field name="subscription" type="string" required="true"/>
  </message>
  <message name="stored-text" direction="out">
    <field name="text" type="string" required="true"/>
    <field name="revision" type="long" required="true"/>
  </message>
  <message name="stored-position" direction="in" answer="stored-at">
    <field name="subscription" type="string" required="true"/>
  </message>
  <message name="stored-at" direction="out">
    <field name="after" type="string" required="true"/>
  </message>
  <sequence>
    <repeat>
      <choice>
        <step message="stored-put"/><step message="stored-delete"/><step message="stored-get"/><step message="stored-position"/>
      </choice>
    </repeat>
  </sequence>
</exchange>`,
  handlers: {
    async 'stored-put'({ subscription: id, text, ifRevision, from }: Request, { principal, address }) {
      await api.as(principal, address).call('subscriptions.put', { id, text, ifRevision, from });
    },
    async 'stored-delete'({ subscription: id, ifRevision }: Request, { principal, address }) {
      await api.as(principal, address).call('subscriptions.delete', { id, ifRevision });
    },
    async 'stored-get'({ subscription: id }: Request, { principal }) {
      const { xml, revision } = await api.as(principal).call('subscriptions.get', { id });
      return { text: xml, revision };
    },
    async 'stored-position'({ subscription: id }: Request, { principal }) {
      const { matches } = await api.as(principal).call('subscriptions.matches', { id, limit: 1 });
      return { after: matches[0]?.id ?? '' };
    },
  },
});
