import { plural } from '../../engine/language/index.ts';
import { call, change } from '../connection/calls.ts';
import { confirm } from '../ui/confirm.ts';
import { toast } from '../ui/toast.ts';
import type { LinkInfo } from './places.ts';

/** The links whose far ends are the `brokers` of their settings. */
export const [BRIDGE, LINK] = ['link.mqtt-bridge', 'link.tocsin'];

const PATIENCE = 12_000;
const LOOK_EVERY = 150;

/** How one of a service's `brokers` is doing, once that is known. They are listed first, and in order. */
async function outcome(id: string, index: number, cancelled: AbortSignal): Promise<LinkInfo> {
  const began = performance.now();
  for (;;) {
    const link = (await call('links.list', {})).filter(({ service }) => service === id)[index]!;
    cancelled.throwIfAborted();
    if (link.state !== 'connecting' || performance.now() - began > PATIENCE) return link;
    await new Promise((resolve) => setTimeout(resolve, LOOK_EVERY));
  }
}

/** A field that was left empty is no setting. */
export const filledIn = (fields: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value));

/** Adds one to the `brokers` of a link's settings. Unless it comes up before it is cancelled, the settings are put back and this rejects. */
export async function addFarEnd(
  id: string,
  added: object,
  verb: string,
  cancelled: AbortSignal,
  otherSettings: object = {},
): Promise<void> {
  const { values, revision } = await call('settings.get', { id });
  const others = (values.brokers ?? []) as unknown[];
  const wanted = { ...values, ...otherSettings, brokers: [...others, added] };
  cancelled.throwIfAborted();
  const saved = await change('settings.put', { id, values: wanted, ifRevision: revision });
  try {
    await change('services.start', { id });
    const { state, error, name } = await outcome(id, others.length, cancelled);
    if (state !== 'up') throw new Error(`${name} cannot be ${verb.toLowerCase()}: ${error ?? 'it does not answer.'}`);
    toast({ kind: 'done', title: `${verb} ${name}` });
  } catch (error) {
    await change('settings.put', { id, values, ifRevision: saved.revision });
    throw error;
  }
}

/** Takes one out of the `brokers` of its link's settings, after asking. */
export async function removeFarEnd({ service: id, name, address, waiting }: LinkInfo): Promise<void> {
  const { values, revision } = await call('settings.get', { id });
  const brokers = (values.brokers ?? []) as unknown[];
  const peers = (await call('links.list', {})).filter(({ service }) => service === id);
  const index = peers.findIndex((peer) => peer.name === name && peer.address === address);
  if (index < 0) throw new Error('It has gone already.');
  if (index >= brokers.length)
    throw new Error('It is not in the settings here. A link is removed at the end that made it.');
  const text = `Nothing crosses it any more${waiting ? `, and ${plural(waiting, 'event')} stored for it will not be sent` : ''}.`;
  if (!(await confirm({ title: `Remove ${name}?`, text, action: 'Remove' }))) return;
  await change('settings.put', {
    id,
    values: { ...values, brokers: brokers.toSpliced(index, 1) },
    ifRevision: revision,
  });
  toast({ kind: 'done', title: `Removed ${name}` });
}
