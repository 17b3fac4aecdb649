import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { expect, test } from 'vitest';
import { testBroker } from '../support/broker.ts';
import { authority } from '../support/certificate.ts';
import { listening } from './support.ts';

test('a poll and a rule trust a private authority, and show their certificate', async (context) => {
  const { ca, issue } = await authority(context);
  const [own, theirs] = await Promise.all([issue('erp.internal'), issue('tocsin')]);
  const pems = { cert: readFileSync(own.cert), key: readFileSync(own.key), ca: readFileSync(ca) };
  const heard = [];
  const server = createServer({ ...pems, requestCert: true }, ({ method, socket }, response) => {
    heard.push(`${method} ${socket.servername} ${socket.getPeerCertificate().subject.CN}`);
    response.end('[{"id":1}]');
  });
  const [url, tls] = [`https://127.0.0.1:${await listening(server)}`, { ca, ...theirs, serverName: 'erp.internal' }];
  const settings = {
    'collector.poll': { polls: [{ url, topic: 'stock', ...tls, key: 'id', certKey: theirs.key }] },
    'link.tocsin': { rules: [{ name: 'erp', topic: 'stock', to: url, ...tls }] },
  };
  await (await testBroker({ settings })).api.call('services.start', { id: 'collector.poll' });
  await expect.poll(() => heard).toEqual(['GET erp.internal tocsin', 'POST erp.internal tocsin']);
});
