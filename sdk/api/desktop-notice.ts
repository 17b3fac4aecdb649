import { isRecord, type Data } from '../../engine/contracts/index.ts';

/** The `desktop` channel publishes here, and every open console shows what comes. */
export const DESKTOP_TOPIC = '$tocsin/desktop';

/** The `data` of an event on {@link DESKTOP_TOPIC}. */
export interface DesktopNotice {
  title: string;
  text: string;
  subscription: string;
  match: string;
}

/** The notice that an event on the desktop topic holds, if it holds one. */
export function readDesktopNotice(data: Data): DesktopNotice | undefined {
  const parts = ['title', 'text', 'subscription', 'match'] satisfies (keyof DesktopNotice)[];
  const whole = isRecord(data) && parts.every((part) => typeof data[part] === 'string');
  return whole ? (data as unknown as DesktopNotice) : undefined;
}
