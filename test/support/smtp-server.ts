import { once } from 'node:events';
import { simpleParser } from 'mailparser';
import { SMTPServer } from 'smtp-server';

/**
 * A real SMTP server on loopback. `settings` are those of `channel.email` for it, with no TLS.
 * `refuse(address)` may give a reply code. With `password` it wants a login. Other options are smtp-server's own.
 */
export async function startSmtpServer({ refuse = (_address) => 0, password = undefined, ...options } = {}) {
  const refusal = (responseCode) => Object.assign(new Error('No such mailbox'), { responseCode });
  const server = new SMTPServer({
    authOptional: !password,
    disableReverseLookup: true,
    disabledCommands: options.key ? [] : ['STARTTLS'],
    closeTimeout: 1,
    onAuth: (login, _session, done) =>
      login.password === password ? done(null, { user: login.username }) : done(new Error('Wrong password')),
    onRcptTo({ address }, _session, done) {
      const code = smtp.refuse(address);
      done(code ? refusal(code) : undefined);
    },
    async onData(stream, { envelope, secure, user, id }, done) {
      const recipients = envelope.rcptTo.map(({ address }) => address);
      smtp.mails.push({ ...(await simpleParser(stream)), recipients, secure, user, connection: id });
      done();
    },
    ...options,
  });
  // A client that hangs up is no fault of the test's.
  server.on('error', () => {});
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const { port } = server.server.address();
  const smtp = {
    port,
    settings: { host: '127.0.0.1', port, security: 'none', from: 'Alerts <alerts@example.com>' },
    refuse,
    /** As mailparser reads them, with `recipients`, `secure`, `user` and `connection`. */
    mails: [],
    close: () => new Promise((done) => server.close(done)),
  };
  return smtp;
}
