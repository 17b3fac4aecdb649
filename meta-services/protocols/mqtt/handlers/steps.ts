import type { Client } from '../client.ts';
import type { MqttSession } from '../session/session.ts';
import { PUBCOMP, PUBREC, PUBREL, Reason, Refusal, type Step } from '../wire/codes.ts';
import type { Cursor } from '../wire/cursor.ts';
import { readOutcome } from '../wire/read.ts';

/** The other side must be able to finish, so it is answered all the same (sections 3.6.2.1 and 3.7.2.1). */
function answerUnknown(client: Client, step: Step, id: number, saved?: Promise<void>): void {
  const refusal =
    client.version === 5 && new Refusal(Reason.unknownPacketId, `No exchange has the packet identifier ${id}.`);
  client.inTurn(saved, (error) => client.stepNow(step, id, error ?? refusal));
}

/** PUBACK, PUBREC or PUBCOMP, for an event that the client was sent. */
export function onAnswer(client: Client, session: MqttSession, cursor: Cursor, step: Step): void {
  const id = cursor.packetId();
  const failed = readOutcome(cursor, client.version, 'acknowledgement').reason >= Reason.unspecified;
  if (!session.sendQueue.answer(step, id, failed) && step === PUBREC && !failed) answerUnknown(client, PUBREL, id);
}

export function onRelease(client: Client, session: MqttSession, cursor: Cursor): void {
  const id = cursor.packetId();
  readOutcome(cursor, client.version, 'acknowledgement');
  const known = session.received.delete(id);
  // [MQTT-4.3.3-11]. The client then uses the id again, so a crash must not bring it back: [MQTT-4.3.3-12].
  const saved = session.store?.saved();
  if (known) client.step(PUBCOMP, id, saved);
  else answerUnknown(client, PUBCOMP, id, saved);
}
