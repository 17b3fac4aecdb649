/** The bounds of one subscription. Each counts things or bytes and never time, so that a replay meets them at the same point. */
export interface Caps {
  /** Occurrences in one list: for one child of one node, under one key. */
  maxWaiting: number;
  /** Occurrences under all keys together. Past it, the keys that were quiet longest go. */
  maxOccurrences: number;
  /** Bodies and headers of the events that wait, under all keys together. As many again may wait for the event clock. */
  maxWaitingBytes: number;
  maxKeys: number;
  /** Occurrences tried while one event or deadline is handled under one key. */
  maxWork: number;
  /** Events that wait for the event clock. */
  maxBuffered: number;
}

export const DEFAULT_CAPS: Caps = {
  maxWaiting: 10_000,
  maxOccurrences: 1_000_000,
  maxWaitingBytes: 128 * 2 ** 20,
  maxKeys: 1_000_000,
  maxWork: 200_000,
  maxBuffered: 100_000,
};
