import { decodeXml, parseXml, type Credentials, type Payload } from '../../../sdk/internal.ts';

/** With the zeros of UTF-16 between its letters, or without. */
const LOGIN_ROOT = /^[^<]*(?:<\0?[?!][^<]*)*<\0?l\0?o\0?g\0?i\0?n\0?[\s/>]/;

/** Told without parsing, so that one that is malformed is not kept, password and all, with the rejected events. */
export function isLogin(body: Buffer): boolean {
  return LOGIN_ROOT.test(body.toString('latin1', 0, 1024));
}

/** `<login name=".." password=".."/>`. */
export function readLogin({ body, contentType }: Payload): NonNullable<Credentials['login']> {
  const { name, password } = parseXml(decodeXml(body, contentType), (root) => root.attributes);
  return { username: name, password };
}
