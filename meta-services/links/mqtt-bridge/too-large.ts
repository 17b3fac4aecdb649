const PUBACK = 0x40;
/** After the packet's id. */
const REASON_AT = 2;
const TOO_LARGE = 0x95;
export const UNWILLING = 0x83;

/**
 * Past its `message_size_limit`, Mosquitto puts "packet too large" in a PUBACK, where MQTT has no such reason. The
 * library would end the connection over that, and all that was on its way would go twice. So this is given each chunk
 * first, and writes a lawful reason in its place.
 */
export function tooLargeMender(mended: () => void): (chunk: Buffer) => void {
  /** Of the packet being read. `shift` is undefined once its length is whole. */
  let [type, length, shift, read] = [undefined as number | undefined, 0, 0 as number | undefined, 0];
  return (chunk) => {
    for (let at = 0; at < chunk.length;) {
      if (type === undefined) [type, length, shift, read] = [chunk[at++], 0, 0, 0];
      else if (shift !== undefined) {
        length += (chunk[at]! & 0x7f) * 2 ** shift;
        shift = chunk[at++]! & 0x80 ? shift + 7 : undefined;
      } else {
        const here = Math.min(length - read, chunk.length - at);
        const reason = REASON_AT - read;
        if (type === PUBACK && reason >= 0 && reason < here && chunk[at + reason] === TOO_LARGE) {
          chunk[at + reason] = UNWILLING;
          mended();
        }
        [at, read] = [at + here, read + here];
      }
      if (shift === undefined && read === length) type = undefined;
    }
  };
}
