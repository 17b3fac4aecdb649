import { defineService, requireSettings } from '../../../sdk/internal.ts';
import { phoneReader } from '../../../sdk/node/internal.ts';
import { SmsSettings } from './settings.ts';

export const smsChannel = defineService({
  manifest: {
    kind: 'channel',
    name: 'sms',
    version: '1.0.0',
    summary: 'Sends and receives texts, over SMPP or through Kannel',
    runtimes: ['node'],
    startsStopped: true,
    settings: SmsSettings,
  },
  async start(context) {
    const { via, smpp, kannel, country, rate, maxParts } = context.settings;
    requireSettings(
      'channel.sms',
      via === 'smpp'
        ? { 'smpp.host': smpp.host, 'smpp.systemId': smpp.systemId }
        : { 'kannel.url': kannel.url, 'kannel.username': kannel.username },
    );
    const [readPhone, { Inbound }, { splitText }, { openCarrier }] = await Promise.all([
      phoneReader(country),
      import('./inbound.ts'),
      import('./text.ts'),
      via === 'smpp' ? import('./smpp-carrier.ts') : import('./kannel-carrier.ts'),
    ]);
    const carrier = await openCarrier(context, new Inbound(context, readPhone));
    const cut = context.counter('cut_texts', 'Texts that were cut, since they needed more than maxParts');
    // One match often goes to many people in the same words.
    let last = { words: '', split: splitText('', maxParts) };
    return {
      rate,
      textOnly: true,
      personal: true,
      concurrency: carrier.concurrency,
      address: (written) => readPhone(written).number,
      send({ id, to, title, text }, signal) {
        const words = text || title;
        if (words !== last.words) last = { words, split: splitText(words, maxParts) };
        const { split } = last;
        if (split.cut) cut.add();
        return carrier.send({ id, to, ...split }, signal);
      },
    };
  },
});
