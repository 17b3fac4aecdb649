import { defineService, offerExchange } from '../../../sdk/internal.ts';
import { mobilityExchange } from './exchange.ts';
import { Holds } from './holds.ts';
import { SUBJECT } from './requests.ts';
import { Settings } from './settings.ts';

export const mobilityProtocol = defineService({
  manifest: {
    kind: 'protocol',
    name: 'mobility',
    version: '1.0.0',
    summary: "Holds a client's notifications while it moves, and resumes them here or at a linked broker",
    runtimes: ['node'],
    settings: Settings,
  },
  async start(context) {
    const { mesh } = context.broker;
    const holds = context.own(await Holds.open(context));
    context.own(mesh.serve(SUBJECT, (request) => holds.answer(request)));
    offerExchange(context, mobilityExchange(mesh, holds));
    return { ports: {} };
  },
});
