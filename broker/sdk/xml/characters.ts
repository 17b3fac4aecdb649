/** The characters of XML's markup, by their codes. */
export const BANG = 0x21;
export const QUOTE = 0x22;
export const APOSTROPHE = 0x27;
export const DASH = 0x2d;
export const SLASH = 0x2f;
export const LESS = 0x3c;
export const EQUALS = 0x3d;
export const GREATER = 0x3e;
export const QUESTION = 0x3f;
export const OPEN_BRACKET = 0x5b;
export const CLOSE_BRACKET = 0x5d;

/** For ASCII: 2 if a name may begin with it, and 1 if a name may hold it. */
const IN_NAMES = Uint8Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code);
  return /[A-Za-z_:]/.test(character) ? 2 : /[\d.-]/.test(character) ? 1 : 0;
});

export const beginsName = (code: number): boolean => code >= 128 || IN_NAMES[code] === 2;
export const continuesName = (code: number): boolean => code >= 128 || IN_NAMES[code] !== 0;
