import { expect, test } from 'vitest';
import { readAnswer } from '../../meta-services/collectors/poll/read.ts';
import { startService } from '../support/service.ts';
import { startWebServer } from '../support/web-server.ts';

async function startPoll(web, poll, options = {}) {
  let readings = web.requests.length + 1;
  const service = await startService(
    'collector.poll',
    { timeout: '365d', polls: [{ url: web.url, topic: 'quotes', cron: '* * * * *', ...poll }] },
    options,
  );
  const changes = () => service.events.map(({ headers, data }) => [headers.polled, data]);
  /** Moves to the next minute, and on until a reading has begun: which shows that the one before it is over. */
  async function next(requests = 1) {
    const skipped = async () => (await service.counters()).skipped_polls;
    for (let before; before !== (before = await skipped()); await new Promise(setImmediate)) {
      service.clock.jump(60_000);
      service.clock.advance(0);
    }
    await expect.poll(() => web.requests.length).toBe((readings += requests));
  }
  return { ...service, changes, next };
}

/** With an ETag, as a real server has. */
const serving = (text) => (request, response) => {
  const etag = `"${Buffer.from(text).toString('hex')}"`;
  if (request.headers['if-none-match'] === etag) response.writeHead(304).end();
  else response.writeHead(200, { etag }).end(text);
};
const quotes = (...items) => serving(JSON.stringify({ data: { items } }));

test('only what changed is published, over a restart too', async () => {
  const [acme, globex] = [
    { symbol: 'ACME', price: 100, at: 1 },
    { symbol: 'GLOBEX', price: 7, at: 1 },
  ];
  const web = await startWebServer(quotes(acme, globex));
  const poll = { records: 'data.items', key: 'symbol', ignore: 'at', removed: true, header: 'X-Api-Key: k' };
  const first = await startPoll(web, poll);
  await expect.poll(first.changes).toEqual([
    ['added', acme],
    ['added', globex],
  ]);
  await first.next();
  expect(web.requests[1].headers).toMatchObject({ 'x-api-key': 'k', 'if-none-match': expect.any(String) });
  web.answer = quotes({ at: 2, price: 7, symbol: 'GLOBEX' }, { ...acme, price: 105 });
  await first.next();
  await expect.poll(() => first.changes().slice(2)).toEqual([['changed', { ...acme, price: 105 }]]);
  await first.broker.stop();

  web.answer = quotes({ ...acme, price: 105 }, { symbol: 'INITECH' });
  const second = await startPoll(web, poll, first);
  await expect.poll(second.changes).toEqual([
    ['added', { symbol: 'INITECH' }],
    ['removed', { symbol: 'GLOBEX' }],
  ]);
  expect(web.requests.at(-1).headers['if-none-match']).toBeDefined();
  expect([...first.logs, ...second.logs]).toEqual([]);
});

test('a bad answer is named, and removes nothing', async () => {
  const web = await startWebServer(serving('id;price\na;1,5\nb;2,5\n'));
  const { changes, next, logs, clock, counters } = await startPoll(web, { first: 'skip', removed: true });
  await next();
  for (const [answer, words] of [
    [serving(' '), 'is empty'],
    [serving('<!DOCTYPE html><p>Sign in'), 'a web page'],
    [serving('[{"id":"a"'), 'never closed'],
    [serving('id;price\na;1,5\nb;2,5;3\nc;4,5\n'), '1 record could not be read. The first: line 3'],
    [(_request, response) => response.writeHead(503, { 'retry-after': '150' }).end(), '503'],
  ]) {
    web.answer = answer;
    await next();
    await expect.poll(() => logs.at(-1)).toContain(words);
  }
  const { skipped_polls } = await counters();
  clock.advance(120_000);
  expect(await counters()).toMatchObject({ skipped_polls: skipped_polls + 2, failed_polls: 5 });
  web.answer = serving('id,price\na,1.5\nb,2.5\nc,4.5\n');
  await next();
  await expect.poll(() => logs.at(-1)).toContain('works again');
  expect(changes()).toEqual([['added', { id: 'c', price: '4.5' }]]);
});

test('every page is read, and a list whose end was not reached has nothing removed', async () => {
  const other = await startWebServer(serving('[{"id":4}]'));
  const pages = {
    '/': ['[{"id":1},{"id":2}]', '</last>; title="a, <b>; rel=next"; rel="last", <?page=2>; rel="next"'],
    // The list has moved on by one since the first page was read.
    '/?page=2': ['[{"id":2},{"id":3}]', `<${other.url}/3>; REL=next`],
  };
  const web = await startWebServer((request, response) => {
    response.setHeader('link', pages[request.url][1]);
    serving(pages[request.url][0])(request, response);
  });
  const poll = { removed: true, header: 'X-Api-Key: k' };
  const first = await startPoll(web, poll);
  await expect.poll(first.changes).toEqual([1, 2, 3, 4].map((id) => ['added', { id }]));
  expect([...web.requests, ...other.requests].map(({ headers }) => headers['x-api-key'])).toEqual([
    'k',
    'k',
    undefined,
  ]);
  pages['/?page=2'][0] = '[{"id":5}]';
  await first.next(3);
  await expect
    .poll(() => first.changes().slice(4))
    .toEqual([
      ['added', { id: 5 }],
      ['removed', { id: 3 }],
    ]);
  pages['/?page=2'][1] = '<?page=2>; rel=next';
  await first.next(2);
  await expect.poll(() => first.logs).toEqual([expect.stringContaining('Page 2 leads back')]);
  await first.broker.stop();

  pages['/'][0] = '[{"id":0},{"id":1}]';
  const second = await startPoll(web, { ...poll, pages: 1 }, first);
  await second.next();
  expect([second.changes(), second.logs]).toEqual([[['added', { id: 0 }]], []]);
});

test('an error that comes with 200 is no record, and a 403 may ask for a pause', async () => {
  const web = await startWebServer(serving('{"error":{"code":401}}'));
  const { changes, next, logs, clock, counters } = await startPoll(web, { removed: true });
  await expect.poll(() => logs).toEqual([expect.stringContaining('answers with an error: {"error":{"code":401}}')]);
  const forbidden = (headers) => (_request, response) =>
    response.writeHead(403, headers()).end(Object.keys(headers())[0]);
  const reset = () => String(Math.ceil(clock.now() / 1000) + 150);
  for (const [answer, words, skips] of [
    [serving('{"id":1}\n{"id":2}'), 'works again', 0],
    [serving('{"Note":"Five calls a minute"}'), 'Five calls', 0],
    [serving('<Error><Code>SlowDown</Code></Error>'), 'SlowDown', 0],
    [forbidden(() => ({ 'retry-after': '150' })), 'retry-after', 2],
    [forbidden(() => ({ 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': reset() })), 'remaining', 2],
    [serving('{"id":2}'), 'works again', 0],
  ]) {
    web.answer = answer;
    await next();
    await expect.poll(() => logs.at(-1)).toContain(words);
    const { skipped_polls } = await counters();
    clock.advance(skips * 60_000);
    expect(await counters()).toMatchObject({ skipped_polls: skipped_polls + skips });
  }
  expect(changes()).toEqual([
    ['added', { id: 1 }],
    ['added', { id: 2 }],
    ['removed', { id: 1 }],
  ]);
});

test('a status that turns bad is a record, though it names an error', async () => {
  const web = await startWebServer(serving('{"ok":true}'));
  const { dataOn, next } = await startPoll(web, {});
  await expect.poll(() => dataOn('quotes').length).toBe(1);
  web.answer = serving('{"ok":false,"error":"No database"}');
  await next();
  await expect.poll(() => dataOn('quotes')).toEqual([{ ok: true }, { ok: false, error: 'No database' }]);
});

const rss = (...items) =>
  `<?xml version="1.0"?><rss version="2.0"><channel><title>Status</title>${items.join('')}</channel></rss>`;
const item = (day) =>
  `<item><title>Day ${day}</title><guid isPermaLink="false">d${day}</guid><pubDate>0${day} Jan 2026 10:00:00 EST</pubDate></item>`;

test("a feed's items come oldest first, and once, even if one leaves and returns", async () => {
  const web = await startWebServer(serving(rss(item(2), item(1))));
  const { dataOn, next } = await startPoll(web, { removed: true });
  await expect.poll(() => dataOn('quotes').length).toBe(2);
  for (const days of [[3], [4, 3, 1]]) {
    web.answer = serving(rss(...days.map(item)));
    await next();
    await expect.poll(() => dataOn('quotes').length).toBe(days[0]);
  }
  expect(dataOn('quotes')).toMatchObject(
    [1, 2, 3, 4].map((day) => ({ id: `d${day}`, published: `2026-01-0${day}T15:00:00.000Z` })),
  );
});

test('each format is read into records', async () => {
  const read = (body, poll = {}, type = null) =>
    readAnswer({ body: Buffer.from(body), headers: { get: () => type } }, poll, {
      maxBytes: 2 ** 20,
      maxRecords: 1000,
    });
  const atom = `<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>urn:1</id><title type="html">A &amp; B</title>
    <link rel="edit" href="https://example.com/e"/><link href="https://example.com/1"/><updated>2026-01-05T10:00:00+09:00</updated>
    <author><name>on-call</name></author><category term="db"/><content type="xhtml"><p>Up <b>again</b></p></content></entry></feed>`;
  const time = '2026-01-05T01:00:00.000Z';
  expect((await read(atom)).records).toEqual([
    {
      id: 'urn:1',
      title: 'A & B',
      link: 'https://example.com/1',
      summary: '<p>Up <b>again</b></p>',
      author: 'on-call',
      published: time,
      updated: time,
      categories: ['db'],
    },
  ]);
  const rdf =
    '<rdf:RDF><channel/><item rdf:about="urn:2"><atom:link href="x"/><link>y</link><dc:creator>ops</dc:creator><description><![CDATA[<b>]]></description></item></rdf:RDF>';
  expect((await read(rdf)).records).toMatchObject([
    { id: 'urn:2', link: 'y', author: 'ops', summary: '<b>', published: null },
  ]);

  const xml =
    '<?xml version="1.0" encoding="ISO-8859-1"?><r><rates><rate code="007"><name>Zürich</name><bid unit="CHF">1.50</bid></rate></rates></r>';
  expect(await read(Buffer.from(xml, 'latin1'), { records: 'r.rates.rate' })).toMatchObject({
    form: 'untyped',
    records: [{ code: '007', name: 'Zürich', bid: { unit: 'CHF', text: 1.5 } }],
  });
  expect((await read('<r><rates/></r>', { records: 'r.rates.rate' })).records).toEqual([]);
  expect(await read(Buffer.from('\uFEFF<r><level>3</level></r>', 'utf16le'))).toMatchObject({
    kind: 'single',
    records: [{ level: '3' }],
  });
  expect(await read('{\n  "big": 9007199254740993\n}')).toMatchObject({
    kind: 'single',
    records: [{ big: 9007199254740993n }],
  });
  expect(await read('[{"a":1}]')).toMatchObject({ kind: 'list', records: [{ a: 1 }] });
  expect((await read('[]')).records).toEqual([]);
  // Enough to be refused, and not all that the lines stand for.
  const repeats = 'Jan  5 10:00:00 web-1 sshd: message repeated 9999 times: [ Failed]\n';
  expect((await read(repeats.repeat(50))).records).toHaveLength(2 * 9999);
  expect((await read(Buffer.from('name,n\n\xb9,1\n', 'latin1'), {}, 'text/csv; charset=windows-1250')).records).toEqual(
    [{ name: 'ą', n: '1' }],
  );

  await expect(read('{"data":{"items":[]}}', { records: 'data.itmes' })).rejects.toThrow('Did you mean items?');
  await expect(read('<!DOCTYPE r [<!ENTITY a "b">]><r>&a;</r>')).rejects.toThrow('A DTD is refused');
  await expect(read('{"data":[],"errors":["Throttled"]}', { records: 'data' })).rejects.toThrow('Throttled');
  expect((await read('{"data":[1],"errors":["Part"]}', { records: 'data' })).faults).toHaveLength(1);
  expect(await read('{"errors":[{"id":1}]}', { records: 'errors' })).toMatchObject({
    records: [{ id: 1 }],
    faults: [],
  });
  await expect(read('<r><a>1</a>')).rejects.toThrow('line 1');
  await expect(read('id;n\na;1.234\n')).rejects.toThrow('the setting decimal');
});
