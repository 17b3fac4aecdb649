import { InputError, defineService } from 'tocsin/sdk';

const description = `<exchange name="counter" after="authenticate">
  <message name="counter-open" direction="in">
    <field name="start" type="long"/>
  </message>
  <message name="counter-add" direction="in">
    <field name="amount" type="long" required="true"/>
  </message>
  <message name="counter-read" direction="in" answer="counter-total"/>
  <message name="counter-close" direction="in" answer="counter-total">
    <field name="topic" type="string" required="true"/>
  </message>
  <message name="counter-total" direction="out">
    <field name="total" type="long" required="true"/>
  </message>
  <sequence>
    <repeat>
      <step message="counter-open"/>
      <repeat>
        <choice><step message="counter-add"/><step message="counter-read"/></choice>
      </repeat>
      <step message="counter-close"/>
    </repeat>
  </sequence>
</exchange>`;

// The broker has checked the order and the fields before it calls any of these.
const handlers = {
  'counter-open'({ start = 0 }, { state }) {
    state.total = BigInt(start);
  },

  'counter-add'({ amount }, { state }) {
    const total = state.total + BigInt(amount);
    if (BigInt.asIntN(64, total) !== total) throw new InputError('The total would not fit in 64 bits. Add less.');
    state.total = total;
  },

  'counter-read': (_fields, { state }) => ({ total: state.total }),

  // The session has the client's own rights. If it refuses the event, the counter stays open.
  async 'counter-close'({ topic }, { state: { total }, session }) {
    await session.publish({ topic, body: Buffer.from(`{"total":${total}}`), contentType: 'application/json' });
    return { total };
  },
};

export default [
  defineService({
    manifest: {
      kind: 'protocol',
      name: 'counter',
      version: '1.0.0',
      summary: 'Adds up numbers for a client, and publishes the total',
      runtimes: ['node'],
      dependencies: ['protocol.native'],
    },
    start({ broker }) {
      broker.interaction.register({ description, handlers, state: () => ({ total: 0n }) });
      return { ports: {} };
    },
  }),
];
