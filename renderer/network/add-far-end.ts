import { call, change } from '../connection/calls.ts';
import { toast } from '../ui/toast.ts';
import type { LinkInfo } from './places.ts';

const PATIENCE = 12_000;
const LOOK_EVERY = 150;

/** How one of a service's `brokers` is doing, once that is known. They are listed first, and in order. */
async function outcome(id: string, index: number): Promise<LinkInfo> {
  const began = performance.now();
  for (;;) {
    const link = (await call('links.list', {})).filter(({ service }) => service === id)[index]!;
    if (link.state !== 'connecting' || performance.now() - began > PATIENCE) return link;
    await new Promise((resolve) => setTimeout(resolve, LOOK_EVERY));
  }
}

/** A field that was left empty is no setting. */
export const filledIn = (fields: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value));

/** Adds one to the `brokers` of a link's settings. Unless it comes up, the settings are put back and this rejects. */
export async function addFarEnd(id: string, added: object, verb: string, otherSettings: object = {}): Promise<void> {
  const { values, revision } = await call('settings.get', { id });
  const others = (values.brokers ?? []) as unknown[];
  const wanted = { ...values, ...otherSettings, brokers: [...others, added] };
  const saved = await change('settings.put', { id, values: wanted, ifRevision: revision });
  try {
    await change('services.start', { id });
    const { state, error, name } = await outcome(id, others.length);
    if (state !== 'up') throw new Error(`${name} cannot be ${verb.toLowerCase()}: ${error ?? 'it does not answer.'}`);
    toast({ kind: 'done', title: `${verb} ${name}` });
  } catch (error) {
    await change('settings.put', { id, values, ifRevision: saved.revision });
    throw error;
  }
}
