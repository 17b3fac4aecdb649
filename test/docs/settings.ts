/** The examples that set a broker up: configurations, requests and links. */
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { folderWith, tocsin } from '../cli/tocsin.ts';
import { site, soon } from '../links/mesh-rig.ts';
import { testBroker } from '../support/broker.ts';
import { certificate } from '../support/certificate.ts';
import { startWebServer } from '../support/web-server.ts';
import { BLOCKS, block } from './pages.ts';
import { example, needsPrograms, replacing, terminal } from './rig.ts';

const configurations = BLOCKS.filter(({ body }) => body.startsWith('<tocsin'));
const requests = BLOCKS.filter(({ language }) => language === 'http');

export default [
  // They name servers that are not the test's, so they are checked and not served.
  example('configurations pass the check', configurations, async (texts) => {
    const files = Object.fromEntries(texts.map((text, index) => [`${configurations[index].page}-${index}.xml`, text]));
    const cwd = folderWith(files);
    mkdirSync(join(cwd, 'subscriptions'));
    expect(await tocsin(['check', ...Object.keys(files)], { cwd })).toMatchObject({ status: 0, stderr: '' });
  }),

  example('requests are taken', [block('notifications', 'id,name'), ...requests], async ([recipients, ...texts]) => {
    const { request } = await testBroker();
    const calls = texts.map((text) => /^(\w+) (\S+)\n\n(.*)/.exec(text).slice(1));
    for (const call of [...calls, ['POST', '/api/recipients', recipients]]) {
      const response = await request(...call);
      expect(response.ok, `${call[1]}: ${await response.text()}`).toBe(true);
    }
  }),

  example(
    'a link and its rules',
    [block('connectors', '"brokers"'), block('connectors', '"rules"')],
    async (texts, context) => {
      const tls = await certificate(context);
      const [hub, erp] = [await site('hub', {}, { 'protocol.native': { tls } }), await startWebServer()];
      let written = '';
      const scada = createServer((socket) => socket.on('data', (text) => (written += text)).on('error', () => {}));
      await once(scada.listen(0, '127.0.0.1'), 'listening');
      onTestFinished(() => void scada.close());
      const link = JSON.parse(
        replacing(texts[0], { 'hub.example.com:4774': `127.0.0.1:${hub.broker.ports.natives}`, '…': hub.token }),
      );
      link.brokers[0].ca = tls.cert;
      const rules = replacing(texts[1], {
        'scada.example.com:9000': `127.0.0.1:${scada.address().port}`,
        'https://erp.example.com': erp.url,
      });
      const plant = await site(link.name, { ...link, ...JSON.parse(rules) });
      await soon([plant, hub], () => plant.peer('hub')).toMatchObject({ state: 'up' });
      await plant.publish('line/1/temp', { value: 212 });
      const arrived = async () => [
        (await hub.api.call('events.list', { topic: 'plant/#' })).events.map(({ topic }) => topic),
        written,
        erp.requests.map(({ body }) => JSON.parse(body)),
      ];
      await soon([plant, hub], arrived).toEqual([
        ['plant/line/1/temp'],
        expect.stringContaining('>212</VALUE>'),
        [{ celsius: 100 }],
      ]);
    },
  ),

  example('HTTP with TLS', [block('admin', 'tls.cert')], async ([text], context) => {
    needsPrograms(context, 'curl');
    const { cert, key } = await certificate(context);
    const own = {
      '"0.0.0.0">': '"127.0.0.1"><setting name="tls.port" value="0"/>',
      '/etc/tocsin/cert.pem': cert,
      '/etc/tocsin/key.pem': key,
    };
    const shell = terminal({ 'tocsin.xml': replacing(text, own) });
    const server = shell.start('tocsin serve --json --config tocsin.xml');
    await expect.poll(() => server.output).toMatchObject({ stdout: expect.stringContaining('\n') });
    const { token, ports } = JSON.parse(server.output.stdout);
    const headers = `-H 'Host: tocsin.example.org:4776' -H 'Authorization: Bearer ${token}'`;
    const { stdout } = await shell.run(
      `curl --cacert '${cert}' ${headers} https://127.0.0.1:${ports.https}/api/subscriptions`,
    );
    expect(JSON.parse(stdout)).toEqual([]);
  }),
];
