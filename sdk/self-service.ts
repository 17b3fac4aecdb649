import type { AlertState, OfferSettings, ParameterValues, QuietHours, Recipient } from './api/index.ts';

/** What a signed link leads to. `business` is that one's title. */
export type LinkView = { business: string } & (
  | {
      kind: 'preferences';
      recipient: Recipient;
      /** The business's, which is the recipient's too unless they have one. */
      zone: string;
      /** Those that may be chosen, and those that have been. */
      offers: OfferSettings[];
      /** The channels on which the recipient may add and remove addresses. */
      ownChannels: string[];
      /** The addresses that they have added, which get nothing until they are confirmed. */
      unconfirmed: readonly { channel: string; to: string }[];
    }
  | {
      kind: 'unsubscribe';
      /** An offer's title. Without one, all that goes to the address. */ offer?: string;
      to: string;
      done: boolean;
    }
  | { kind: 'calendar'; /** A rota, as iCalendar. */ text: string }
  | { kind: 'address'; to: string; done: boolean }
  | {
      kind: 'acknowledge';
      title: string;
      count: number;
      alert: { time: string; state: AlertState; closed?: { time: string; by: string } | undefined };
    }
);

/** `confirm` is all that can be done with a link to unsubscribe, acknowledge or confirm an address. The rest are for preferences. */
export type LinkAction =
  | { do: 'confirm' }
  | { do: 'choose' | 'drop'; offer: number; values: ParameterValues }
  | { do: 'add' | 'remove' | 'prefer' | 'stop' | 'start'; channel: string; to: string }
  | { do: 'save'; use: Recipient['use']; zone: string | null; quiet: QuietHours | null };

/** What a person can do with a signed link, and no account. Both reject with a `TocsinError` that is written for them. */
export interface SelfService {
  /** Changes nothing. */
  view(token: string): Promise<LinkView>;
  /** Resolves once the change is on disk. */
  act(token: string, action: LinkAction): Promise<void>;
}
