import { InputError, type BrokerAccess, type Exchange } from '../../../../sdk/internal.ts';

const VERSION = 1;
const MAX_CLIENT_LENGTH = 256;

export const helloExchange = ({ interaction }: BrokerAccess): Exchange => ({
  description: `<exchange name="hello">
  <message name="hello" direction="in" answer="welcome">
    <field name="versions" type="list"/>
  </message>
  <message name="welcome" direction="out">
    <field name="version" type="int" required="true"/>
    <field name="exchanges" type="list" required="true"/>
  </message>
  <sequence><step message="hello"/></sequence>
</exchange>`,
  handlers: {
    hello({ versions = [VERSION] }: { versions?: unknown[] }) {
      if (!versions.includes(VERSION))
        throw new InputError(`None of those versions is spoken here. Offer version ${VERSION}.`);
      return { version: VERSION, exchanges: interaction.offered().map(({ name }) => name) };
    },
  },
});

export const authenticateExchange = (broker: BrokerAccess): Exchange => ({
  description: `<exchange name="authenticate" after="hello">
  <message name="authenticate" direction="in" answer="authenticated">
    <field name="token" type="string"/>
    <field name="username" type="string"/>
    <field name="password" type="string"/>
    <field name="client" type="string"/>
  </message>
  <message name="authenticated" direction="out">
    <field name="user" type="string" required="true"/>
    <field name="role" type="string" required="true"/>
    <field name="source" type="string" required="true"/>
  </message>
  <sequence><step message="authenticate"/></sequence>
</exchange>`,
  handlers: {
    async authenticate({ token, username, password, client }: Partial<Record<string, string>>, conversation) {
      const { protocol, address, certifiedName } = conversation;
      if ([client, username].some((name = '') => name.length > MAX_CLIENT_LENGTH))
        throw new InputError(`A client or a username has ${MAX_CLIENT_LENGTH} characters at most. Shorten it.`);
      const credentials = token === undefined ? { login: { username, password } } : { token };
      const principal = await broker.authenticate({ ...credentials, certifiedName }, address);
      const source = `${protocol}:${client || username || address}`;
      conversation.signIn(principal, broker.openSession({ source, principal }));
      return { user: principal.name, role: principal.role, source };
    },
  },
});

export const describeExchange = ({ interaction }: BrokerAccess): Exchange => ({
  description: `<exchange name="describe" after="authenticate">
  <message name="describe" direction="in" answer="described"/>
  <message name="described" direction="out">
    <field name="exchanges" type="list" required="true"/>
  </message>
  <message name="ping" direction="in"/>
  <sequence><repeat><choice><step message="describe"/><step message="ping"/></choice></repeat></sequence>
</exchange>`,
  handlers: { describe: () => ({ exchanges: interaction.offered() }), ping: () => undefined },
});
