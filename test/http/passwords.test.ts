import { expect, test } from 'vitest';
import { tokenFor } from '../../sdk/api/index.ts';
import { serve } from './client.ts';

const LOGIN = { name: 'night-shift', password: 'made-up password' };

async function signedIn(options = {}) {
  const tocsin = await serve({}, options);
  await tocsin.api.call('accounts.put', { ...LOGIN, subscribe: ['plant/#'] });
  const token = await tokenFor(tocsin.url, LOGIN);
  const change = (currentPassword, password, bearer = token) =>
    tocsin.request('POST', '/api/password', { currentPassword, password }, { authorization: `Bearer ${bearer}` });
  return { ...tocsin, change };
}

test('a password needs length, and no kinds of character', async () => {
  const { api } = await serve();
  const put = (password) => api.call('accounts.put', { name: LOGIN.name, password });
  for (const short of ['', 'x', 'seven 7', '🔔🔥🚒🧯'])
    await expect(put(short)).rejects.toThrow('at least 8 characters');
  await expect(put('Night-Shift')).rejects.toThrow("account's name");
  for (const dull of ['aaaaaaaa', 'abababab', '12345678', 'hgfedcba'])
    await expect(put(dull)).rejects.toThrow('repeats');
  expect(await api.call('accounts.list', {})).toEqual([]);
  for (const good of ['tidewalk', '90417723', '종이 울리면 깨어난다']) expect((await put(good)).hasPassword).toBe(true);
});

test('an operator changes their own password, which ends their sign-ins and is not logged', async () => {
  const { api, url, request, change } = await signedIn();
  const other = await tokenFor(url, LOGIN);
  expect((await change('not the one', 'a newer phrase')).status).toBe(403);
  expect((await change(LOGIN.password, 'short')).status).toBe(400);
  expect((await change(LOGIN.password, 'a newer phrase')).status).toBe(200);
  expect((await request('GET', '/api/broker', undefined, { authorization: `Bearer ${other}` })).status).toBe(401);
  await expect(tokenFor(url, LOGIN)).rejects.toThrow('is wrong');
  expect(await tokenFor(url, { ...LOGIN, password: 'a newer phrase' })).toMatch(/^\S{20,}$/);
  expect(await api.call('accounts.list', {})).toMatchObject([{ role: 'operator', subscribe: ['plant/#'] }]);
  const audit = await api.call('audit.list', {});
  expect(audit[0]).toMatchObject({ user: LOGIN.name, call: 'accounts.changePassword' });
  expect(JSON.stringify(audit)).not.toMatch(/made-up|newer phrase/);
});

test('wrong current passwords count as failed logins', async () => {
  const { url, clock, change } = await signedIn({ limits: { maxFailedLogins: 1 } });
  expect((await change('not the one', 'a newer phrase')).status).toBe(403);
  expect((await change(LOGIN.password, 'a newer phrase')).status).toBe(429);
  await expect(tokenFor(url, LOGIN)).rejects.toThrow('too many failed logins');
  clock.advance(60_000);
  expect((await change(LOGIN.password, 'a newer phrase')).status).toBe(200);
});

test('a token cannot give its account a first password', async () => {
  const { api, change } = await signedIn();
  await api.call('accounts.put', { name: 'gateway' });
  const { token } = await api.call('tokens.create', { name: 'gateway' });
  expect((await (await change('', 'a newer phrase', token)).json()).detail).toContain('has no password');
});
