import { every } from './clock.ts';
import type { Exchange } from './interaction.ts';
import type { BrokerContext } from './service.ts';

/**
 * Registers an exchange that comes after `authenticate`, as soon as some protocol offers that. It is for a service whose
 * work goes on while no client can connect, and which therefore does not list that protocol among its dependencies.
 */
export function offerExchange<State>(context: BrokerContext, exchange: Exchange<State>): void {
  const { interaction } = context.broker;
  const isPossible = (): boolean => interaction.offered().some(({ name }) => name === 'authenticate');
  if (isPossible()) return void interaction.register(exchange);
  const waiting = context.own(
    every(context.clock, 1000, () => {
      if (!isPossible()) return;
      waiting.dispose();
      try {
        interaction.register(exchange);
      } catch (error) {
        context.fail(error);
      }
    }),
  );
}
