/**
 * Stands in for Node's `Buffer` inside the browser's build alone. The XML validator makes a table of byte-order marks
 * with it as it loads, and otherwise only asks whether the text that it was given is one.
 */
export const Buffer = {
  from: (bytes: Iterable<number>): Uint8Array => Uint8Array.from(bytes),
  isBuffer: (): boolean => false,
};
