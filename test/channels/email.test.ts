import { generateKeyPairSync, verify } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { MailSettings, openMailer } from '../../sdk/node/mailer.ts';
import { certificate } from '../support/certificate.ts';
import { startService } from '../support/service.ts';
import { startSmtp } from '../support/smtp.ts';
import { startWebServer } from '../support/web-server.ts';

const to = 'on-call@example.com';
/** With the channel's mailer alone, which is quicker to start than a broker. */
async function sendOne(settings) {
  const mailer = await openMailer(MailSettings.parse(settings));
  onTestFinished(() => mailer.dispose());
  return mailer.send({ id: 'one', to, subject: 'overheat', text: 'peak: 97.5' }, new AbortController().signal);
}
const header = (mail, name) => mail.headerLines.find(({ key }) => key === name)?.line;

test('a message arrives with its text, HTML, id and one-click unsubscribe, and nothing smuggled in', async () => {
  const smtp = await startSmtp();
  const { send, channel } = await startService('channel.email', { ...smtp.settings, connections: 2 });
  const unsubscribe = `https://alerts.example.com/u/${'t'.repeat(200)}?a=1&b=2`;
  const message = { to, title: '과열\r\nBcc: other@example.com', text: 'one\n.\ntwo é', html: '<p>é</p>', priority: 9 };
  expect((await send({ ...message, links: { unsubscribe: `${unsubscribe}\r\n` } })).text).toMatch(/^250 /);
  const [mail] = smtp.mails;
  expect(mail).toMatchObject({
    recipients: [to],
    subject: '과열 Bcc: other@example.com',
    text: 'one\n.\ntwo é',
    html: '<p>é</p>',
    messageId: '<message-1@example.com>',
  });
  expect(mail.headers.get('priority')).toBe('high');
  expect(mail.from.value).toEqual([{ name: 'Alerts', address: 'alerts@example.com' }]);
  expect(
    ['list-unsubscribe', 'list-unsubscribe-post', 'auto-submitted', 'bcc'].map((name) => header(mail, name)),
  ).toEqual([
    `List-Unsubscribe: <${unsubscribe}>`,
    'List-Unsubscribe-Post: List-Unsubscribe=One-Click',
    'Auto-Submitted: auto-generated',
    undefined,
  ]);

  await Promise.all(Array.from({ length: 6 }, () => send({ to, id: 'odd id>\r\nX: y' })));
  expect(new Set(smtp.mails.slice(1).map(({ messageId }) => messageId))).toEqual(
    new Set([expect.stringMatching(/^<\w{32}@example.com>$/)]),
  );
  expect(new Set(smtp.mails.map(({ connection }) => connection)).size).toBe(2);

  for (const written of [' on-call@EXAMPLE.com ', 'On call <on-call@example.com>', 'mailto:on-call@example.com'])
    expect(channel.address(written)).toBe(to);
  expect(channel.address('büro@bücher.example')).toBe('büro@xn--bcher-kva.example');
  for (const written of [
    '',
    'on-call',
    `${to}, other@example.com`,
    `${to}, <other@example.com>`,
    `${to}\r\nBcc: x`,
    'a@[127.0.0.1]',
    'a b@example.com',
  ]) {
    expect(() => channel.address(written), written).toThrow('is not one e-mail address');
    await expect(send({ to: written })).rejects.toMatchObject({ retry: false });
  }
});

test('a refusal says whether to try again', async () => {
  const smtp = await startSmtp({ refuse: (address) => parseInt(address) });
  const { send } = await startService('channel.email', smtp.settings);
  await expect(send({ to: '550@example.com' })).rejects.toMatchObject({
    retry: false,
    message: expect.stringContaining('550 No such mailbox'),
  });
  await expect(send({ to: '451@example.com' })).rejects.toMatchObject({ retry: true });
  await expect(send({ to }, AbortSignal.abort())).rejects.toMatchObject({ retry: true });
  expect(smtp.mails).toEqual([]);
  await expect(startService('channel.email', {})).rejects.toThrow(
    'channel.email is not set up. Set its host and from.',
  );
});

test.for(['starttls', 'tls'])('it logs in over %s, to a server that it trusts', async (security, context) => {
  const { cert, key } = await certificate(context);
  const smtp = await startSmtp({
    password: 'secret',
    secure: security === 'tls',
    cert: readFileSync(cert),
    key: readFileSync(key),
  });
  const settings = { ...smtp.settings, security, ca: cert, username: 'alerts', password: 'secret' };
  const sendWith = async (more) => (await startService('channel.email', { ...settings, ...more })).send({ to });
  await sendWith({});
  await expect(sendWith({ password: 'wrong' })).rejects.toMatchObject({
    retry: true,
    message: expect.stringContaining('535'),
  });
  await expect(sendWith({ ca: undefined })).rejects.toThrow('self-signed');
  expect(smtp.mails).toMatchObject([{ secure: true, user: 'alerts' }]);
});

/** In the words of Postfix, Exim, Gmail and Exchange. */
const REFUSALS = {
  ours: [
    '530 Authentication required',
    '530 5.7.0 Must issue a STARTTLS command first',
    `554 5.7.1 <${to}>: Relay access denied`,
    '550 relay not permitted',
    '550 Sender verify failed',
    '504 5.5.2 <box>: Helo command rejected: need fully-qualified hostname',
    '550 5.1.0 <alerts@example.com>: Sender address rejected: User unknown',
    '550 5.4.5 Daily user sending limit exceeded.',
    '550 5.1.8 Access denied, bad outbound sender',
    "550 5.1.90 Your message can't be sent because you've reached your daily limit for message recipients",
    '554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException',
    '554 5.2.252 SendAsDenied; alerts@example.com not allowed to send as other@example.com',
  ],
  theirs: [
    `550 5.1.1 <${to}>: Recipient address rejected: User unknown in relay recipient table`,
    '550 <sender@relay.example.com>: Unrouteable address',
    '550 5.1.10 RESOLVER.ADR.RecipientNotFound',
    '552 5.2.2 The email account that you tried to reach is over quota.',
    '552 5.3.4 Message size exceeds fixed limit',
  ],
};

test.for(['onRcptTo', 'onData'])(
  'a refusal at %s is final only if it is about the mailbox or the text',
  async (step) => {
    let reply;
    function refuse(given, _session, done) {
      const error = Object.assign(new Error(reply.slice(4)), { responseCode: parseInt(reply) });
      if (step === 'onData') given.resume().on('end', () => done(error));
      else done(error);
    }
    const { send } = await startService('channel.email', (await startSmtp({ [step]: refuse })).settings);
    const found = { ours: [], theirs: [] };
    for (reply of Object.values(REFUSALS).flat())
      await send({ to }).catch(({ retry }) => found[retry ? 'ours' : 'theirs'].push(reply));
    expect(found).toEqual(REFUSALS);
  },
);

test('a server that has the whole message is waited for, and is not sent it again', async () => {
  const waiting = [];
  const smtp = await startSmtp({
    onRcptTo: ({ address }, _session, done) => (address === to ? done() : waiting.push(done)),
    onData: (stream, _session, done) => stream.resume().on('end', () => waiting.push(done)),
  });
  const { send, clock } = await startService('channel.email', { ...smtp.settings, timeout: '5s' });
  async function stall(address, duration) {
    const outcome = send({ to: address }).catch((error) => error);
    await expect.poll(() => waiting).toHaveLength(1);
    clock.advance(duration);
    return { outcome, answer: waiting.pop() };
  }
  const slow = await stall(to, 120_000);
  slow.answer();
  expect((await slow.outcome).text).toMatch(/^250 /);
  expect(await (await stall(to, 180_000)).outcome).toMatchObject({
    retry: false,
    message: expect.stringContaining('may have been delivered'),
  });
  expect(await (await stall('other@example.com', 5000)).outcome).toMatchObject({ retry: true });
});

test('with starttls, neither the login nor the message goes out in the clear', async (context) => {
  const { cert, key } = await certificate(context);
  const logins = [];
  const onAuth = ({ username }, { secure }, done) => (logins.push(secure), done(null, { user: username }));
  const offers = await startSmtp({ onAuth, allowInsecureAuth: true, cert: readFileSync(cert), key: readFileSync(key) });
  const lacks = await startSmtp({ onAuth, allowInsecureAuth: true });
  const login = { security: undefined, ca: cert, username: 'alerts', password: 'secret' };
  const sendTo = ({ settings }, more = {}) => sendOne({ ...settings, ...login, ...more });
  await Promise.all([
    expect(sendTo(lacks)).rejects.toMatchObject({ retry: true, message: expect.stringContaining('STARTTLS') }),
    expect(sendTo(offers, { ca: undefined })).rejects.toMatchObject({ retry: true }),
    sendTo(offers),
  ]);
  expect([logins, lacks.mails, offers.mails]).toMatchObject([[true], [], [{ secure: true }]]);
});

test('it logs in with OAuth, as Microsoft 365 and Gmail ask', async () => {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 1024 });
  const web = await startWebServer(({ body }, response) =>
    body.includes('expired')
      ? response.writeHead(401).end('{"error": "invalid_client", "error_description": "The secret has expired."}')
      : response.end(JSON.stringify({ access_token: `token-${web.requests.length}`, expires_in: 3599 })),
  );
  const smtp = await startSmtp({
    ...{ authMethods: ['LOGIN', 'XOAUTH2'], allowInsecureAuth: true, authOptional: false },
    onAuth: ({ username, accessToken }, _session, done) => done(null, { user: `${username} ${accessToken}` }),
  });
  const withOAuth = (oauth) => ({ ...smtp.settings, oauth: { tokenUrl: web.url, ...oauth } });
  const sendWith = (oauth) => sendOne(withOAuth(oauth));
  const asked = () => Object.fromEntries(new URLSearchParams(web.requests.at(-1).body));
  const client = { clientId: 'app', clientSecret: 'a&b' };

  const microsoft = await startService('channel.email', withOAuth({ provider: 'microsoft', ...client }));
  for (const id of ['one', 'two']) await microsoft.send({ to, id });
  expect(asked()).toEqual({
    ...{ grant_type: 'client_credentials', client_id: 'app', client_secret: 'a&b' },
    scope: 'https://outlook.office365.com/.default',
  });
  expect(smtp.mails[0].user).toBe('alerts@example.com token-1');
  expect(JSON.stringify(await microsoft.api.call('settings.get', { id: 'channel.email' }))).not.toContain('a&b');

  await sendWith({ provider: 'google', ...client, refreshToken: 'lasting' });
  expect(asked()).toMatchObject({ grant_type: 'refresh_token', refresh_token: 'lasting', client_id: 'app' });

  const file = { client_email: 'robot@example.com', private_key: privateKey.export({ type: 'pkcs8', format: 'pem' }) };
  await sendWith({ provider: 'google', serviceAccountKey: `\ufeff${JSON.stringify(file)}\r\n` });
  const [head, claims, signature] = asked().assertion.split('.');
  expect(verify('sha256', Buffer.from(`${head}.${claims}`), publicKey, Buffer.from(signature, 'base64url'))).toBe(true);
  expect(JSON.parse(atob(claims))).toMatchObject({ iss: 'robot@example.com', sub: 'alerts@example.com' });
  expect(smtp.mails.at(-1).user).toBe(`alerts@example.com token-${web.requests.length}`);

  for (const provider of ['microsoft', 'google'])
    await expect(
      sendWith({ provider, ...client, clientSecret: 'expired', refreshToken: 'lasting' }),
    ).rejects.toMatchObject({ retry: true, message: expect.stringContaining('The secret has expired') });
  await expect(sendWith({ provider: 'microsoft', tokenUrl: undefined })).rejects.toThrow(
    'Set its oauth.tenant, oauth.clientId and oauth.clientSecret',
  );
  await expect(sendWith({ provider: 'google', serviceAccountKey: '{}' })).rejects.toThrow('JSON key file');
});
