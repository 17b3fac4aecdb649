import type { Feature } from '../../kernel/control/feature.ts';
import { HOOK_CALLS } from './api.ts';
import { hook } from './configurable.ts';
import { Hooks } from './hooks.ts';
import type { Receiver } from './receiver.ts';

/** Stores hooks, and makes events of what is delivered to them. */
export const hooks: Feature = {
  name: 'hooks',
  configurables: [hook],
  async load(kernel) {
    const hooks = await Hooks.load(kernel.collections);
    let receiver: Promise<Receiver> | undefined;
    return {
      calls: HOOK_CALLS,
      secretsOf: (tag, { name }) => (tag === hook.tag ? hooks.stored.find(name as string) : undefined),
      *draw({ principal, rights }) {
        // To anyone else a hook is a source like any other.
        if (principal.role !== 'admin' || !rights.readsAll) return;
        for (const [name, { kind, topic }] of hooks.stored.entries()) {
          yield { node: `hook:${name}`, note: kind, isSource: true, rate: 0 };
          yield { from: `hook:${name}`, publishes: topic };
        }
      },
      handlers: {
        'hooks.list': () => hooks.stored.keys.map((name) => hooks.show(name)),
        'hooks.get': ({ name }) => hooks.show(name),
        'hooks.put': ({ name, ...given }) => hooks.put(name, given),
        'hooks.delete'({ name }) {
          hooks.stored.get(name);
          hooks.stored.delete(name);
          return { name };
        },
        async 'hooks.deliver'({ name, headers, base64 }) {
          receiver ??= import('./receiver.ts').then(({ Receiver }) => new Receiver(kernel));
          return (await receiver).take(name, hooks.stored.get(name), { headers, body: Buffer.from(base64, 'base64') });
        },
      },
    };
  },
};
