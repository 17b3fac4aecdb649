/** The characters of XML's markup, by their codes. */
export const BANG = 0x21;
export const QUOTE = 0x22;
export const APOSTROPHE = 0x27;
export const DASH = 0x2d;
export const SLASH = 0x2f;
export const LESS = 0x3c;
export const GREATER = 0x3e;
export const QUESTION = 0x3f;
export const OPEN_BRACKET = 0x5b;
export const CLOSE_BRACKET = 0x5d;

export const beginsName = (code: number): boolean => code >= 128 || /[A-Za-z_:]/.test(String.fromCharCode(code));
