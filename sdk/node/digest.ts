import { createHash } from 'node:crypto';

/** 32 hexadecimal digits that stand for some content, where that is too long or has the wrong characters. */
export function digestOf(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex').slice(0, 32);
}

/** An id as any header or query can hold it. The same id always gives the same. */
export function plainId(id: string): string {
  return /^[\w-]{1,128}$/.test(id) ? id : digestOf(id);
}
