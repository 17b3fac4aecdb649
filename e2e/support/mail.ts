import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { simpleParser, type ParsedMail } from 'mailparser';
import { SMTPServer } from 'smtp-server';

/** A real SMTP server on loopback. It knows nobody whose address begins with `gone`. */
export async function startMail() {
  const mails: ParsedMail[] = [];
  const unknown = Object.assign(new Error('No such mailbox'), { responseCode: 550 });
  const server = new SMTPServer({
    ...{ authOptional: true, disableReverseLookup: true, disabledCommands: ['STARTTLS'], closeTimeout: 1 },
    onRcptTo: ({ address }, _session, done) => done(address.startsWith('gone') ? unknown : undefined),
    onData: (stream, _session, done) => void simpleParser(stream).then((mail) => (mails.push(mail), done())),
  }).on('error', () => undefined);
  const listening = server.listen(0, '127.0.0.1').unref();
  await once(listening, 'listening');
  return { mails, port: (listening.address() as AddressInfo).port, close: () => server.close() };
}
