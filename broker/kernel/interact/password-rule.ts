import { InputError, MIN_PASSWORD_LENGTH } from '../../../sdk/internal.ts';

const REPEATED = /^(.{1,4})\1+$/su;

/** Such as 12345678 or hgfedcba. */
function isRun(text: string): boolean {
  const codes = [...text].map((character) => character.codePointAt(0)!);
  return [1, -1].some((step) => codes.every((code, index) => code === codes[0]! + step * index));
}

/** Throws unless a password may be set. As NIST SP 800-63B has it, length counts, and kinds of character do not. */
export function checkNewPassword(name: string, password: string): void {
  const { length } = [...password.normalize('NFC')];
  if (length < MIN_PASSWORD_LENGTH)
    throw new InputError(`The password is too short. Use at least ${MIN_PASSWORD_LENGTH} characters, of any kind.`);
  const folded = password.normalize('NFC').toLowerCase();
  if ([name, name.split('@')[0]!].some((own) => !folded.replaceAll(own.toLowerCase(), '').trim()))
    throw new InputError("The password is the account's name. Choose one that is harder to guess.");
  if (REPEATED.test(folded) || isRun(folded))
    throw new InputError('The password only repeats or counts through characters. Choose one that is harder to guess.');
}
