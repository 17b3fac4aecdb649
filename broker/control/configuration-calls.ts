import type { ConfigurationManager } from '../config/manager.ts';
import type { Core } from '../core.ts';
import { NotFoundError } from '../sdk/index.ts';
import type { CallsOf } from './handlers.ts';

export function configurationCalls({ configuration }: Core): CallsOf<'configuration'> {
  function manager(): ConfigurationManager {
    if (!configuration?.exists)
      throw new NotFoundError('This broker has no configuration file. Start it with --config FILE.');
    return configuration;
  }

  return {
    'configuration.status': () => manager().status,
    'configuration.preview': async ({ text }) => ({ changes: await manager().preview(text.trim() ? text : undefined) }),
    'configuration.apply': async ({ force }) => ({ changes: await manager().apply(force) }),
    'configuration.rollback': async ({ version, force }) => ({ changes: await manager().rollBack(version, force) }),
  };
}
