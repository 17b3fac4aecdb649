import { defineService, messageOf, type BrokerContext, type Session } from 'tocsin/sdk';
import { serveTransports, transportSettings, type Connection, type Peer } from 'tocsin/sdk/node';

/** Each line is a topic, a space and a body. A refusal is sent back, and ends the connection. */
function accept({ broker }: BrokerContext, connection: Connection): Peer {
  const { transport } = connection;
  let [session, rest]: [Session | undefined, Buffer] = [undefined, Buffer.alloc(0)];

  function refuse(error: unknown): void {
    connection.write(Buffer.from(`${messageOf(error)}\n`));
    connection.end();
  }

  function receive(chunk: Buffer): void {
    rest = Buffer.concat([rest, chunk]);
    try {
      for (let end; session && (end = rest.indexOf('\n')) >= 0; rest = rest.subarray(end + 1)) {
        const space = rest.subarray(0, end).indexOf(' ');
        if (space < 0) throw new Error('Write a topic, a space and a body.');
        session.publish({ topic: rest.toString('utf8', 0, space), body: rest.subarray(space + 1, end) })?.catch(refuse);
      }
      if (rest.length > broker.limits.maxEventBytes) throw new Error('The line is too long.');
    } catch (error) {
      refuse(error);
    }
  }

  transport.pause();
  broker.authenticate({ login: {}, certifiedName: transport.certifiedName }, transport.address).then((principal) => {
    if (!connection.isOpen) return;
    session = broker.openSession({ source: `example:${transport.address}`, principal });
    receive(Buffer.alloc(0));
    transport.resume();
  }, refuse);
  return { receive, drain() {}, closed: () => session?.dispose() };
}

export default [
  defineService({
    manifest: {
      kind: 'protocol',
      name: 'example',
      version: '1.0.0',
      summary: 'An event on each line, over TCP',
      runtimes: ['node'],
      settings: transportSettings(0, 0),
    },
    start: async (context) => ({
      ports: await serveTransports(context, context.settings, {
        name: 'example',
        accept: (each) => accept(context, each),
      }),
    }),
  }),
];
