import type { SessionStore } from './session-store.ts';

/** The packet ids of a client's QoS 2 publishes that await their PUBREL. */
export class Received {
  private ids: Set<number> | undefined;

  constructor(private readonly store: SessionStore | undefined) {}

  get size(): number {
    return this.ids?.size ?? 0;
  }

  restore(ids: number[]): void {
    this.ids = new Set(ids);
  }

  has(id: number): boolean {
    return this.ids?.has(id) ?? false;
  }

  add(id: number): void {
    (this.ids ??= new Set()).add(id);
    this.store?.put('received', id, id);
  }

  delete(id: number): boolean {
    if (!this.ids?.delete(id)) return false;
    this.store?.delete('received', id);
    return true;
  }

  clear(): void {
    for (const id of this.ids ?? []) this.delete(id);
  }
}
