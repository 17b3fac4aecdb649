import type { DesktopNotice } from '../../broker/api/index.ts';
import { isRecord, type Data } from '../../broker/language/index.ts';

/** The notice that an event on the desktop topic holds, if it holds one. The desktop app's main process reads it too. */
export function readDesktopNotice(data: Data): DesktopNotice | undefined {
  const parts = ['title', 'text', 'subscription', 'match'] satisfies (keyof DesktopNotice)[];
  const whole = isRecord(data) && parts.every((part) => typeof data[part] === 'string');
  return whole ? (data as unknown as DesktopNotice) : undefined;
}
