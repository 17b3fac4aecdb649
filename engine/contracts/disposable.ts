/** Whatever is started returns one of these. Disposing twice is harmless. */
export interface Disposable {
  dispose(): void;
}

export function disposable(dispose: () => void): Disposable {
  let done = false;
  return {
    dispose() {
      if (done) return;
      done = true;
      dispose();
    },
  };
}

/** A set of listeners, each of which can be disposed. */
export class Signal<T = void> {
  private readonly listeners = new Set<(value: T) => void>();

  get size(): number {
    return this.listeners.size;
  }

  listen(listener: (value: T) => void): Disposable {
    // Wrapped, so that one function can listen twice and be disposed once.
    const own = (value: T): void => listener(value);
    this.listeners.add(own);
    return disposable(() => this.listeners.delete(own));
  }

  emit(value: T): void {
    for (const listener of this.listeners) listener(value);
  }
}
