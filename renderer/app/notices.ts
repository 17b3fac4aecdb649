import { useEffect } from 'react';
import { DESKTOP_TOPIC, ForbiddenError, readDesktopNotice, type EventDetail } from '../../sdk/api/index.ts';
import { failureOf } from '../connection/calls.ts';
import { useConnection } from '../connection/connection.ts';
import { showFailure, toast } from '../ui/toast.ts';
import { hrefOf } from '../navigation/route.ts';

function show({ data }: EventDetail): void {
  const notice = readDesktopNotice(data);
  if (!notice) return;
  const { title, text, subscription, match } = notice;
  toast({ kind: 'notice', title, text, href: hrefOf('detection', subscription, match) });
}

/** Shows what subscriptions send to `desktop`. */
export function useDesktopNotices(): void {
  const api = useConnection((connection) => connection.api);
  useEffect(() => {
    const controller = new AbortController();
    const end = (error: unknown): void => {
      // An account whose rights leave them out has nothing to mend, and would be told so at every visit.
      if (error instanceof ForbiddenError) return;
      if (failureOf(error, controller.signal)) showFailure('Notifications have stopped. Reload the console')(error);
    };
    api?.watch('events.watch', { topic: DESKTOP_TOPIC }, { item: show, end }, controller.signal).catch(end);
    return () => controller.abort();
  }, [api]);
}
