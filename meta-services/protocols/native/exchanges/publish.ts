import {
  EVENT_FIELDS,
  eventOfFields,
  type EventFields,
  messageOf,
  stringifyJson,
  type Data,
  type EventInit,
  type Exchange,
} from '../../../../sdk/internal.ts';

/** By the topics that every protocol advertises on, so that the source is the session's own. */
export const advertiseExchange: Exchange = {
  description: `<exchange name="advertise" after="authenticate">
  <message name="advertise" direction="in">
    <field name="topic" type="string" required="true"/>
    <field name="fields" type="list"/>
  </message>
  <message name="withdraw" direction="in">
    <field name="topic" type="string" required="true"/>
  </message>
  <sequence>
    <repeat><choice><step message="advertise"/><step message="withdraw"/></choice></repeat>
  </sequence>
</exchange>`,
  handlers: {
    advertise: (data: Data, { session }) => session.publish(eventOfFields({ topic: '$tocsin/advertise', data })),
    withdraw: (data: Data, { session }) => session.publish(eventOfFields({ topic: '$tocsin/withdraw', data })),
  },
};

export const publishExchange: Exchange = {
  description: `<exchange name="publish" after="authenticate">
  <message name="publish" direction="in">
    ${EVENT_FIELDS}
  </message>
  <sequence><repeat><step message="publish"/></repeat></sequence>
</exchange>`,
  handlers: {
    publish(fields: EventFields, { session }) {
      let event: EventInit;
      try {
        event = eventOfFields(fields);
      } catch (error) {
        session.reject({ topic: fields.topic, body: Buffer.from(stringifyJson(fields)) }, messageOf(error));
        throw error;
      }
      return session.publish(event);
    },
  },
};
