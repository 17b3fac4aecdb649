import { describe, expect, test } from 'vitest';
import { isConditional, toProblemDetails } from '../../sdk/api/index.ts';
import { PreconditionError } from '../../client/index.ts';
import { joiner } from '../client/rig.ts';
import { testBroker } from '../support/broker.ts';
import { CALLS } from '../support/calls.ts';

const TABLE = { key: { name: 'limits' }, get: 'tables.get', remove: 'tables.delete' };
const table = (n) => ({ columns: ['key', 'max'], rows: [['a', n]] });

/** `content(n)` differs for each n. One with no `get` is read from its `list`. `first` makes what `put` can only change. */
const KINDS = [
  { put: 'subscriptions.put', key: { id: 'hot' }, content: (n) => ({ text: `topic${n}` }), get: 'subscriptions.get' },
  { put: 'tables.put', ...TABLE, content: table },
  { put: 'tables.import', ...TABLE, content: (n) => ({ text: `key,max\na,${n}\n` }) },
  { put: 'tables.edit', ...TABLE, content: (n) => ({ put: [['a', n]] }), first: ['tables.put', table(0)] },
  { put: 'recipients.put', key: { id: 'ann' }, content: (n) => ({ name: `Ann ${n}` }), get: 'recipients.get' },
  { put: 'groups.put', key: { name: 'crew' }, content: (n) => ({ token: `secret ${n}` }), list: 'groups.list' },
  {
    put: 'rotas.put',
    key: { name: 'duty' },
    content: (n) => ({ members: [null], start: `2026-01-05T09:${10 + n}` }),
    get: 'rotas.get',
  },
  { put: 'offers.put', key: { number: 7 }, content: (n) => ({ title: 'Seven', text: `topic${n}` }), get: 'offers.get' },
  {
    put: 'templates.put',
    key: { name: 'short' },
    content: (n) => ({ wordings: { default: { text: `${n}` } } }),
    get: 'templates.get',
  },
  { put: 'businesses.put', key: { name: 'shop' }, content: (n) => ({ title: `Shop ${n}` }), list: 'businesses.list' },
  { put: 'history.put', key: { topic: 'plant/#' }, content: (n) => ({ maxAge: `${n}d` }), list: 'history.list' },
  {
    put: 'types.put',
    key: { topic: 'plant/a' },
    content: (n) => ({ fields: [{ name: `f${n}`, type: 'string' }] }),
    list: 'types.list',
  },
  {
    put: 'tests.put',
    key: { id: 'tested' },
    content: (n) => ({ text: `# ${n}` }),
    get: 'tests.get',
    first: ['subscriptions.put', { text: 'A' }],
    remove: null,
  },
  {
    put: 'settings.put',
    key: { id: 'limits' },
    content: (n) => ({ values: { maxSubscriptions: 100 + n } }),
    get: 'settings.get',
    remove: null,
  },
].map((kind) => ({ remove: kind.put.replace('.put', '.delete'), ...kind }));

/** Each makes a call, and gives its status and the revision in its answer. */
const WAYS = {
  'the API': ({ api }, name, input, ifRevision) =>
    api.call(name, { ...input, ifRevision }).then(
      ({ revision }) => ({ status: 200, revision }),
      ({ status, extras }) => ({ status, revision: extras.revision }),
    ),

  async HTTP({ request }, name, input, ifRevision) {
    const { method, path, textBody } = CALLS[name].http;
    const rest = { ...input };
    const take = (field) => [rest[field], delete rest[field]][0];
    const filled = path.replace(/\{(\w+)\}/g, (_, field) => take(field));
    const headers = ifRevision === null ? { 'if-none-match': '*' } : ifRevision && { 'if-match': `"${ifRevision}"` };
    const response = await request(method, filled, textBody ? rest[textBody] : rest, headers);
    const { revision } = await response.json();
    if (response.ok) expect(response.headers.get('etag')).toBe(revision === undefined ? null : `"${revision}"`);
    return { status: response.ok ? 200 : response.status, revision };
  },
};

async function read({ api }, { key, get, list }) {
  if (get) return api.call(get, key).catch(({ status }) => void expect(status).toBe(404));
  const answer = await api.call(list, {});
  return (answer.items ?? answer).find((item) => Object.entries(key).every(([name, value]) => item[name] === value));
}

test('every call that takes a precondition is tried here', () => {
  const conditional = Object.keys(CALLS).filter((name) => isConditional(CALLS[name]));
  expect(new Set(KINDS.flatMap(({ put, remove }) => [put, remove ?? put]))).toEqual(new Set(conditional));
});

test.each(Object.keys(WAYS))('through %s, no save or delete destroys a change that it has not seen', async (way) => {
  let tocsin = await testBroker();
  const last = new Map();
  // The kinds of table share a broker, so each has a name of its own.
  const kinds = KINDS.map((kind) => (kind.get === TABLE.get ? { ...kind, key: { name: kind.put.slice(7) } } : kind));
  const save = ({ put, key, content }, n, ifRevision?) => WAYS[way](tocsin, put, { ...key, ...content(n) }, ifRevision);
  const drop = ({ remove, key }, ifRevision) => WAYS[way](tocsin, remove, key, ifRevision);

  for (const kind of kinds) {
    const { put, key, first, remove } = kind;
    if (first) await tocsin.api.call(first[0], { ...key, ...first[1] });
    const opened = await save(kind, 1, first || !remove ? undefined : null);
    const theirs = await save(kind, 2, opened.revision);
    expect([opened.status, theirs.status], put).toEqual([200, 200]);
    const stored = await read(tocsin, kind);
    expect(stored.revision, put).toBe(theirs.revision);

    const refusal = { status: 412, revision: theirs.revision };
    expect(await save(kind, 3, opened.revision), `stale ${put}`).toEqual(refusal);
    expect(await save(kind, 3, null), `creating ${put}`).toEqual(refusal);
    if (remove) expect(await drop(kind, opened.revision), `stale ${remove}`).toEqual(refusal);
    expect(await read(tocsin, kind), put).toEqual(stored);

    const both = await Promise.all([4, 5].map((n) => save(kind, n, theirs.revision)));
    expect(both.map(({ status }) => status).sort(), `${put} twice at once`).toEqual([200, 412]);
    expect((await read(tocsin, kind)).revision, put).toBe(both.find(({ status }) => status === 200).revision);

    const plain = await save(kind, 6);
    expect(plain.status, `${put} with no precondition`).toBe(200);
    last.set(kind, plain.revision);
  }

  await tocsin.broker.stop();
  tocsin = await testBroker({ dataDir: tocsin.dataDir });
  for (const [kind, revision] of last) {
    expect((await read(tocsin, kind)).revision, `${kind.put} after a restart`).toBe(revision);
    if (!kind.remove) continue;
    expect((await drop(kind, revision)).status, kind.remove).toBe(200);
    expect(await save(kind, 7, revision), `${kind.put} after a delete`).toEqual({ status: 412, revision: null });
    expect(await read(tocsin, kind), kind.put).toBeUndefined();
  }
});

test('what was given out is taken back, and the revision in it is no precondition', async () => {
  const tocsin = await testBroker();
  for (const kind of KINDS.filter(({ put }) => /^(tables|recipients|templates|types)\.put/.test(put))) {
    const { put, key, content } = kind;
    await tocsin.api.call(put, { ...key, ...content(1) });
    const given = await read(tocsin, kind);
    await tocsin.api.call(put, { ...key, ...content(2) });
    await tocsin.api.call(put, { ...key, ...given });
    expect(await read(tocsin, kind), put).toEqual(given);
  }
});

test("a stop changes the revision of each recipient who has the address, and a hidden URL is no part of an operator's", async () => {
  const { api, broker } = await testBroker();
  const addresses = [{ channel: 'sms', to: '+12025550117' }];
  const { revision } = await api.call('recipients.put', { id: 'ann', addresses });
  await api.call('recipients.put', { id: 'bob', addresses: [{ ...addresses[0], stopped: true }] });
  await expect(api.call('recipients.put', { id: 'ann', name: 'Ann', ifRevision: revision })).rejects.toThrow(
    'The recipient "ann" has been changed since you read it.',
  );

  await api.call('accounts.put', { name: 'olga', role: 'operator', password: 'a long enough one' });
  const seenAfter = async (to) => {
    await api.call('recipients.put', { id: 'hook', addresses: [{ channel: 'webhook', to }] });
    return broker.api.as({ name: 'olga', role: 'operator' }).call('recipients.get', { id: 'hook' });
  };
  expect(await seenAfter('https://example.com/one')).toEqual(await seenAfter('https://example.com/two'));
});

test('a precondition tells nothing of a subscription that is hidden', async () => {
  const { api, broker, put } = await testBroker();
  await api.call('accounts.put', {
    name: 'nell',
    role: 'analyst',
    password: 'a long enough one',
    subscribe: ['plant/#'],
  });
  const narrow = broker.api.as({ name: 'nell', role: 'analyst' });
  const { revision } = await put('pay', 'salaries');
  for (const [name, input] of [
    ['subscriptions.put', { id: 'pay', text: 'plant/a' }],
    ['subscriptions.delete', { id: 'pay' }],
  ]) {
    const refusalOf = (ifRevision?) => narrow.call(name, { ...input, ifRevision }).catch(toProblemDetails);
    for (const guess of [null, revision, revision + 1]) expect(await refusalOf(guess)).toEqual(await refusalOf());
  }
  const seenAfter = async (text) => {
    await api.call('offers.put', { number: 7, title: 'Seven', text });
    return narrow.call('offers.get', { number: 7 });
  };
  expect(await seenAfter('salaries')).toEqual(await seenAfter('bonuses'));
});

describe('over HTTP', () => {
  test('the ETag of a read is taken back in any spelling, and a precondition is never passed over', async () => {
    const { request, put } = await testBroker();
    const status = async (headers, path = '/api/subscriptions/hot', method = 'PUT') =>
      (await request(method, path, method === 'PUT' ? 'a' : undefined, headers)).status;
    const tag = async () => (await request('GET', '/api/subscriptions/hot')).headers.get('etag');
    expect(await status({ 'if-match': '*' })).toBe(412);
    await put('hot', 'a');
    expect(await status({ 'if-match': '*' })).toBe(200);
    expect(await status({ 'if-match': `W/${await tag()}` })).toBe(200);
    expect(await status({ 'if-match': JSON.parse(await tag()) })).toBe(200);
    expect(await status({}, '/api/subscriptions/hot?ifRevision=0')).toBe(412);
    for (const wrong of [
      { 'if-match': '"1", "2"' },
      { 'if-none-match': '"1"' },
      { 'if-match': '*', 'if-none-match': '*' },
    ])
      expect(await status(wrong)).toBe(400);
    expect(await status({ 'if-match': '*' }, '/api/subscriptions/hot?ifRevision=0')).toBe(400);
    expect(await status({ 'if-match': '"0"' }, '/api/subscriptions/hot/pause', 'POST')).toBe(400);
  });

  test('the OpenAPI document describes the headers', async () => {
    const { paths } = await (await (await testBroker()).request('GET', '/api/openapi.json')).json();
    const { get, put } = paths['/api/subscriptions/{id}'];
    expect(put.parameters.map(({ name }) => name)).toEqual(['id', 'paused', 'from', 'If-Match', 'If-None-Match']);
    expect(put.responses).toHaveProperty('412');
    expect(get.responses[200].headers).toHaveProperty('ETag');
  });
});

test('the client library reads a revision, and puts and deletes on it', async () => {
  const client = await joiner(await testBroker())();
  await client.put('[id hot] a', { ifRevision: null });
  const { revision } = await client.get('hot');
  await expect(client.put('[id hot] b', { ifRevision: null })).rejects.toThrow(PreconditionError);
  await client.put('[id hot] c', { ifRevision: revision });
  await expect(client.put('[id hot] d', { ifRevision: revision })).rejects.toThrow(PreconditionError);
  await expect(client.delete('hot', { ifRevision: revision })).rejects.toThrow(PreconditionError);
  const now = await client.get('hot');
  expect(now.text).toContain('topic="c"');
  await client.delete('hot', { ifRevision: now.revision });
});
