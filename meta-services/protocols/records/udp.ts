import { xmlTypeFor, type BrokerContext, type Protocol } from '../../../sdk/internal.ts';
import { serveDatagrams, type DatagramReader } from './datagrams.ts';

export async function startUdp(context: BrokerContext, settings: { host: string; port: number }): Promise<Protocol> {
  const reader: DatagramReader = {
    refused: context.counter('refused', 'Datagrams that were refused'),
    otherWay: 'send over TCP',
    publish: (session, body) => session.publishPayload({ topic: '', body, contentType: xmlTypeFor(undefined) }).saved,
  };
  return { ports: { udp: await serveDatagrams(context, { name: 'udp', ...settings }, reader) } };
}
