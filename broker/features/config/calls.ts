import { NotFoundError } from '../../../sdk/internal.ts';
import type { CallsOf } from '../../kernel/control/handlers.ts';
import type { ClusterNode } from '../../kernel/services/cluster-node.ts';
import type { ConfigurationChange } from './api.ts';
import type { ConfigurationManager } from './manager.ts';
import type { Offerer } from './shared.ts';

export function configurationCalls(
  configuration?: ConfigurationManager,
  cluster?: ClusterNode,
  offerer?: Offerer,
): CallsOf<'configuration'> {
  function manager(): ConfigurationManager {
    if (!configuration?.exists)
      throw new NotFoundError('This broker has no configuration file. Start it with --config FILE.');
    return configuration;
  }

  async function onceSpread(changes: ConfigurationChange[]): Promise<{ changes: ConfigurationChange[] }> {
    await cluster?.spread();
    return { changes };
  }

  return {
    async 'configuration.status'() {
      const { status } = manager();
      return { ...status, error: status.error ?? (await cluster?.configurationProblems()) };
    },
    'configuration.preview': async ({ text }) => ({ changes: await manager().preview(text.trim() ? text : undefined) }),
    async 'configuration.apply'({ force }) {
      await offerer?.offerNow();
      return onceSpread(await manager().apply(force));
    },
    'configuration.rollback': async ({ version, force }) => onceSpread(await manager().rollBack(version, force)),
  };
}
