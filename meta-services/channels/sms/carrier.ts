import type { Answer } from '../../../sdk/internal.ts';
import type { SplitText } from './text.ts';

/** A way to the phone network. */
export interface Carrier {
  readonly concurrency: number;
  send(sms: SplitText & { id: string; to: string }, signal: AbortSignal): Promise<Answer>;
}
