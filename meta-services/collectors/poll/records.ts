import type { Data } from '../../../sdk/internal.ts';

/** What an answer holds. */
export interface Records {
  records: Data[];
  form: 'untyped' | undefined;
  /** A feed shows only its newest items, so one that has left it is not gone. */
  kind: 'list' | 'single' | 'feed';
  /** About each record that was left out. */
  faults: string[];
}
