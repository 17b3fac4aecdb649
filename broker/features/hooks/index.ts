import type { Feature } from '../../kernel/control/feature.ts';
import { HOOK_CALLS } from './api.ts';
import { Hooks } from './hooks.ts';
import type { Receiver } from './receiver.ts';

/** Stores hooks, and makes events of what is delivered to them. */
export const hooks: Feature = {
  name: 'hooks',
  async load(kernel) {
    const hooks = await Hooks.load(kernel.collections);
    let receiver: Promise<Receiver> | undefined;
    return {
      calls: HOOK_CALLS,
      handlers: {
        'hooks.list': () => hooks.stored.keys.map((name) => hooks.show(name)),
        'hooks.get': ({ name }) => hooks.show(name),
        'hooks.put': ({ name, ...hook }) => hooks.put(name, hook),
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
