import { every } from './clock.ts';
import type { Exchange } from './interaction.ts';
import type { BrokerContext } from './service.ts';

/**
 * Registers an exchange that comes after `authenticate`, as soon as some protocol offers that. It is for a service whose
 * work goes on while no client can connect, and which therefore does not list that protocol among its dependencies.
 */
export function offerExchange<State>(context: BrokerContext, exchange: Exchange<State>): void {
  const { interaction } = context.broker;
  function attempt(): void {
    // In this order, since a look at what is offered may itself run the attempt that was put off.
    if (!interaction.offered().some(({ name }) => name === 'authenticate') || !isWaiting) return;
    isWaiting = false;
    retries.dispose();
    interaction.register(exchange);
  }
  let isWaiting = true;
  const retries = context.own(
    every(context.clock, 1000, () => {
      try {
        attempt();
      } catch (error) {
        context.fail(error);
      }
    }),
  );
  interaction.whenNeeded(attempt);
}
