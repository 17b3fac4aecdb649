/** RFC 3463's codes for a mailbox that is unknown, closed or full, and for a text that is too large or cannot be read. */
const ABOUT_THE_MESSAGE = /^5\.(?:1\.(?:[1-46]|10)|2\.[13]|3\.4|6\.\d+)$/;
/** Its codes for security and policy, and for the sender's address. Then Gmail's and Exchange's for the sender's quota. */
const ABOUT_THE_SENDER = /^5\.(?:7\.\d+|1\.[78]|4\.5|1\.9\d)$/;
/** RFC 4954, 6. */
const WANTS_LOGIN = [530, 534, 535, 538];
/** Exim gives no such code, and Exchange gives a mailbox's for the sender's own. */
const BLAMES_THE_SENDER = /sender|sending|relay|authenticat|\b(?:helo|ehlo)\b|client host|submission|sendas/i;

/**
 * Whether Nodemailer's error says that this mailbox will never take this message. A server often keeps what it has against
 * the sender until it is told the recipient, or has the text. Such a message will go once the set-up is mended.
 */
export function isFinalRefusal(error: unknown): boolean {
  const {
    code,
    command,
    response = '',
    responseCode = 0,
  } = error as Record<string, string> & { responseCode?: number };
  if ((code !== 'EENVELOPE' && code !== 'EMESSAGE') || responseCode < 500) return false;
  const [, status = ''] = /^\d{3}[ -]#?(5\.\d+\.\d+)/.exec(response) ?? [];
  if (command === 'MAIL FROM' || WANTS_LOGIN.includes(responseCode) || ABOUT_THE_SENDER.test(status)) return false;
  const words = response.split(/\s+/).filter((word) => !word.includes('@'));
  return ABOUT_THE_MESSAGE.test(status) || !BLAMES_THE_SENDER.test(words.join(' '));
}
