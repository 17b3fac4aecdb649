import { DESKTOP_TOPIC, defineService, type DesktopNotice } from '../../../sdk/internal.ts';

export const desktopChannel = defineService({
  manifest: {
    kind: 'channel',
    name: 'desktop',
    version: '1.0.0',
    summary: 'Shows a notice in every open console',
    runtimes: ['node'],
  },
  start(context) {
    const session = context.own(context.broker.openSession({ source: 'desktop' }));
    return {
      async send({ id, title, text, match, provenance }) {
        const data = {
          title,
          text,
          subscription: match?.subscription ?? '',
          match: match?.id ?? id,
        } satisfies DesktopNotice;
        await session.publish({ topic: DESKTOP_TOPIC, data, provenance });
        return { text: 'Shown in the open consoles' };
      },
    };
  },
});
