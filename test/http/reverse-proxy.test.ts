import { connectAsync } from 'mqtt';
import { expect, onTestFinished, test } from 'vitest';
import { serve } from './client.ts';

const LOGIN = { name: 'on-call', password: 'made-up password' };
const from = (addresses) => ({ 'x-forwarded-for': addresses, 'content-type': 'application/json' });

async function behind(trustedProxies) {
  const tocsin = await serve(
    { trustedProxies },
    { limits: { maxFailedLogins: 1 }, settings: { 'protocol.mqtt': { trustedProxies } } },
  );
  async function signIn(addresses, password = LOGIN.password) {
    return (await tocsin.call('POST', '/api/sign-in', JSON.stringify({ ...LOGIN, password }), from(addresses))).status;
  }
  async function mqtt(headers, options = {}) {
    const url = `ws://127.0.0.1:${tocsin.broker.ports.mqtt}`;
    const client = await connectAsync(url, { wsOptions: { headers }, reconnectPeriod: 0, ...options }, false);
    onTestFinished(() => client.endAsync(true));
    return client;
  }
  return { ...tocsin, signIn, mqtt };
}

test("behind a trusted proxy, one client's wrong passwords lock out that client alone", async () => {
  const { api, signIn } = await behind(['127.0.0.0/8', '192.0.2.1']);
  await api.call('accounts.put', LOGIN);
  expect(await signIn('203.0.113.7', 'wrong')).toBe(401);
  // What a client puts in the header itself comes first, and a proxy may add the port.
  for (const addresses of ['203.0.113.7', '198.51.100.1, 203.0.113.7', '203.0.113.7:50000, 192.0.2.1'])
    expect(await signIn(addresses)).toBe(429);
  expect(await signIn('203.0.113.8')).toBe(200);
});

test('the header of a peer that is not trusted is ignored', async () => {
  const { api, signIn } = await behind(['192.0.2.1']);
  await api.call('accounts.put', LOGIN);
  expect(await signIn('203.0.113.7', 'wrong')).toBe(401);
  expect(await signIn('203.0.113.8')).toBe(429);
});

test('the audit log and the list of clients have the real client', async () => {
  const { api, call, socket, mqtt } = await behind(['127.0.0.1']);
  await call('PUT', '/api/accounts/on-call', JSON.stringify({ password: LOGIN.password }), from('203.0.113.7'));
  const { client } = await socket({ headers: from('2001:db8::7') });
  await client.call('accounts.put', { name: 'other' });
  await call('DELETE', '/api/accounts/other', undefined, from('unknown'));
  const audit = await api.call('audit.list', {});
  expect(audit.map(({ address }) => address)).toEqual(['127.0.0.1', '2001:db8::7', '203.0.113.7']);
  await mqtt(from('203.0.113.9'), { username: LOGIN.name, password: LOGIN.password });
  expect(await api.call('clients.list', {})).toMatchObject([{ address: '203.0.113.9' }]);
});

test('with no accounts, a proxy on loopback does not make its clients local', async () => {
  const [unnamed, named] = [await behind([]), await behind(['127.0.0.1'])];
  expect((await unnamed.mqtt({})).connected).toBe(true);
  for (const headers of [from('203.0.113.7'), from('127.0.0.1'), { forwarded: 'for=203.0.113.7' }])
    for (const { mqtt } of [unnamed, named]) await expect(mqtt(headers)).rejects.toThrow();
  await expect(named.mqtt({})).rejects.toThrow();
});

test.each(['proxy.example', '10.0.0.0/33', '0.0.0.0/0'])('%s is refused as a trusted proxy', async (range) => {
  const { api } = await serve();
  const put = api.call('settings.put', { id: 'protocol.mqtt', values: { trustedProxies: [range] } });
  await expect(put).rejects.toThrow(/trustedProxies.*(CIDR range|every client)/);
});
