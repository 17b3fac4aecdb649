// An SMPP server in a process of its own, which takes every text and tells its parent what it has had.
import smpp from 'smpp';

const numbers = new Set();
let [texts, first, last] = [0, 0, 0];
const server = smpp.createServer((session) => {
  const { socket } = session;
  socket.setNoDelay();
  session.on('error', () => session.destroy());
  session.on('pdu', (pdu) => {
    if (pdu.isResponse()) return;
    // One write for all the answers of a turn, or this server would be what is measured.
    if (!socket.writableCorked) {
      socket.cork();
      setImmediate(() => socket.uncork());
    }
    if (pdu.command !== 'submit_sm') return session.send(pdu.response());
    const id = (++texts).toString(16);
    numbers.add(pdu.destination_addr);
    last = Date.now();
    first ||= last;
    session.send(pdu.response({ message_id: id }));
    if (!pdu.registered_delivery) return;
    const receipt = `id:${id} sub:001 dlvrd:001 submit date:2601050000 done date:2601050000 stat:DELIVRD err:000 text:`;
    session.deliver_sm({ source_addr: pdu.destination_addr, esm_class: 4, short_message: Buffer.from(receipt) });
  });
});
server.listen(0, '127.0.0.1', () => process.send(server.address().port));
process.on('message', () => process.send({ texts, numbers: numbers.size, first, last }));
process.on('disconnect', () => process.exit());
