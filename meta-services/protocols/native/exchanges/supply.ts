import { InputError, every, type BrokerContext, type Exchange } from '../../../../sdk/internal.ts';
import type { Settings } from '../settings.ts';
import { Named } from './named.ts';

const SHORTEST_INTERVAL = 0.01;

interface Request {
  name: string;
  every: number;
}

/** The broker polls a pull supplier, which answers by publishing what it has. */
export const supplyExchange = ({ clock, settings }: BrokerContext<Settings>): Exchange<Named> => ({
  description: `<exchange name="supply" after="authenticate">
  <message name="supply" direction="in">
    <field name="name" type="string" required="true"/>
    <field name="every" type="double" required="true"/>
  </message>
  <message name="supply-end" direction="in"><field name="name" type="string" required="true"/></message>
  <message name="supply-poll" direction="out"><field name="name" type="string" required="true"/></message>
  <sequence><repeat><choice><step message="supply"/><step message="supply-end"/></choice></repeat></sequence>
</exchange>`,
  state: () => new Named(settings.maxSubscriptions),
  handlers: {
    supply({ name, every: seconds }: Request, conversation) {
      conversation.state.vet(name);
      if (seconds < SHORTEST_INTERVAL)
        throw new InputError(`A supplier is polled every ${SHORTEST_INTERVAL} seconds at most. Give a longer time.`);
      const poll = (): void => conversation.send('supply-poll', { name });
      conversation.state.set(name, conversation.own(every(clock, seconds * 1000, poll)));
      poll();
    },
    'supply-end': ({ name }: Request, { state }) => state.end(name),
  },
});
