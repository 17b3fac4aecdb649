import { once } from 'node:events';
import smpp from 'smpp';
import { expect, onTestFinished } from 'vitest';

const LOGIN = { systemId: 'tocsin', password: 'secret' };

/**
 * A real SMPP server on loopback, until the test ends. `settings` are those of `channel.sms` for it.
 * `answer(pdu)` may give a status to refuse a part with, or 'silence'. `state` is what its receipts say; null sends none.
 */
export async function startSmsc({ answer = (_pdu) => 0, state = 'DELIVRD', tls = undefined } = {}) {
  const begun = new Map();
  const bound = new Set();
  let ids = 0;

  function keep(pdu) {
    const { destination_addr, source_addr: from, short_message } = pdu;
    const to = destination_addr.replace(/^\+?/, '+');
    const [, , series, count = 1, index = 1] = short_message.udh?.[0] ?? [];
    const key = `${to} ${series}`;
    const parts = begun.get(key) ?? [];
    parts[index - 1] = short_message.message;
    begun.set(key, parts);
    if (Object.keys(parts).length < count) return;
    begun.delete(key);
    smsc.texts.push({ from, to, text: parts.join('') });
  }

  const server = smpp.createServer(tls ?? {}, (session) => {
    session.socket.setNoDelay();
    session.on('error', () => session.destroy()).on('close', () => bound.delete(session));
    session.on('pdu', (pdu) => {
      smsc.pdus.push(pdu);
      if (pdu.isResponse()) return;
      const status =
        pdu.command.startsWith('bind') && pdu.password !== LOGIN.password ? smpp.ESME_RINVPASWD : smsc.answer(pdu);
      if (status === 'silence') return;
      if (status) return session.send(pdu.response({ command_status: status }));
      if (pdu.command.startsWith('bind')) bound.add(session);
      if (pdu.command !== 'submit_sm') return session.send(pdu.response());
      const id = (0xa000 + ++ids).toString(16);
      keep(pdu);
      session.send(pdu.response({ message_id: id }));
      if (!pdu.registered_delivery || !smsc.state) return;
      const short_message = `id:${id} sub:001 dlvrd:001 submit date:2601050000 done date:2601050000 stat:${smsc.state} err:000 text:`;
      session.deliver_sm({
        source_addr: pdu.destination_addr,
        destination_addr: pdu.source_addr,
        esm_class: 4,
        // Only from this does Kannel tell an expiry from another failure.
        ...(smsc.state === 'EXPIRED' && { receipted_message_id: id, message_state: 3 }),
        short_message: Buffer.from(short_message),
      });
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();

  const smsc = {
    port,
    settings: { from: '4770', smpp: { host: '127.0.0.1', port, ...LOGIN } },
    answer,
    state,
    bound,
    /** Whole texts, as phones would show them: `{ from, to, text }`. */
    texts: [],
    /** All that came. */
    pdus: [],
    /** Sends a `deliver_sm` once something is bound, and gives the status of the answer. */
    async deliver(fields, command = 'deliver_sm') {
      await expect.poll(() => bound.size).toBeGreaterThan(0);
      const all = { source_addr_ton: 1, source_addr_npi: 1, destination_addr: '4770', ...fields };
      return new Promise((done) => [...bound].at(-1)[command](all, (pdu) => done(pdu.command_status)));
    },
    /** A person texts the short code. */
    text: (from, text) =>
      smsc.deliver({
        source_addr: from.replace('+', ''),
        short_message: text,
        data_coding: smpp.encodings.ASCII.match(text) ? 0 : 8,
      }),
    /** Drops its connections, and refuses new ones until `up`. */
    async down() {
      for (const session of [...server.sessions]) session.destroy();
      await new Promise((done) => server.close(done));
    },
    up: () => once(server.listen(port, '127.0.0.1'), 'listening'),
  };
  onTestFinished(smsc.down);
  return smsc;
}
