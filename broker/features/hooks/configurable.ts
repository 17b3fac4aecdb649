import { configurable } from '../../kernel/control/configurable.ts';
import { HOOK_CALLS } from './api.ts';

const { input } = HOOK_CALLS['hooks.put'];

export const hook = configurable({
  ...{ tag: 'hook', plural: 'hooks', key: 'name' },
  summary: 'An address to which another system sends its webhooks',
  // Nobody would learn a secret that the broker made.
  shape: input.omit({ path: true }).extend({ secret: input.shape.secret.unwrap().meta({ secret: true }) }),
  calls: { list: 'hooks.list', put: 'hooks.put', delete: 'hooks.delete' },
});
