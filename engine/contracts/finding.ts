import { z } from 'zod';
import type { Data } from '../language/index.ts';
import { Match } from './shapes.ts';

/** What a subscription found at a publisher: a match of the `<notify>` at an index, or the end of a key's alert. */
export const Finding = z.union([
  z.object({
    subscription: z.string(),
    notify: z.int().min(0),
    match: Match.omit({ id: true, subscription: true, topic: true }),
    places: z.array(z.tuple([z.string(), z.int().min(0)])),
  }),
  z.object({ subscription: z.string(), cleared: z.string().nullable() }),
]);
export type Finding = z.infer<typeof Finding>;

/** An event's `native` note, when its publisher has run it through these subscriptions. The broker's runs leave it out. */
export const detectedNote = (subscriptions: string[]): Data => ({ detected: subscriptions });

export function wasDetected(note: Data | undefined, subscription: string): boolean {
  const { detected } = (note ?? {}) as { detected?: unknown };
  return Array.isArray(detected) && detected.includes(subscription);
}
