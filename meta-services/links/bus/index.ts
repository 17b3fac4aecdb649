import { defineService, requireSettings } from '../../../sdk/internal.ts';
import { Settings } from './settings.ts';

export const busLink = defineService({
  manifest: {
    kind: 'link',
    name: 'bus',
    version: '1.0.0',
    summary: 'Joins ActiveMQ, Artemis or RabbitMQ over STOMP, and routes its messages through handlers',
    runtimes: ['node'],
    startsStopped: true,
    settings: Settings,
  },
  async start(context) {
    const { file } = context.settings;
    requireSettings('link.bus', { file });
    return (await import('./bus.ts')).startBus(context);
  },
});
