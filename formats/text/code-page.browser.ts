/** A browser's own decoder is right, and costs no download. */
export const CodePageDecoder = TextDecoder;
