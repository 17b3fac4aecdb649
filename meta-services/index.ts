/** The broker's composition root: the only place that lists the built-in meta-services. */
import type { Loader } from '../broker/sdk/index.ts';
import { objectAdapter } from './adapters/object/index.ts';
import { hostCollector } from './collectors/host/index.ts';
import { httpProtocol } from './protocols/http/index.ts';
import { cloudEventsAdapter } from './adapters/cloudevents/index.ts';
import { tupleAdapter } from './adapters/tuple/index.ts';
import { desktopChannel } from './channels/desktop/index.ts';
import { simulatorCollector } from './collectors/simulator/index.ts';

export const builtIn: Loader = {
  id: 'built-in',
  load: () =>
    Promise.resolve([
      objectAdapter,
      hostCollector,
      httpProtocol,
      cloudEventsAdapter,
      tupleAdapter,
      desktopChannel,
      simulatorCollector,
    ]),
};
