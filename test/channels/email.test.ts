import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { certificate } from '../support/certificate.ts';
import { startService } from '../support/service.ts';
import { startSmtp } from '../support/smtp.ts';

const to = 'on-call@example.com';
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
  const careful = await startService('channel.email', { ...smtp.settings, security: 'starttls' });
  await expect(careful.send({ to })).rejects.toThrow('STARTTLS');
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
