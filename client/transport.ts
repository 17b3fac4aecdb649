/** One open socket that carries whole messages as text. */
export interface Wire {
  send(text: string): void;
  /** Ends it at once, even if it has not opened yet. */
  close(): void;
}

export interface WireListener {
  opened(): void;
  message(text: string): void;
  /** Called at least once for every wire, with the cause if one is known. */
  closed(cause?: string): void;
}

/** All that the core knows of its runtime's sockets. It throws an `InputError` for an address that it cannot use. */
export type Transport = (url: URL, listener: WireListener) => Wire;
