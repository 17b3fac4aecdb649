import { CircleAlert, LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="empty">
      <Icon />
      <strong>{title}</strong>
      {children}
    </div>
  );
}

export function Loading({ what }: { what: string }): ReactNode {
  return (
    <div className="empty" role="status">
      <LoaderCircle className="spin" />
      {what}…
    </div>
  );
}

/** In place of something that has not come from the broker: not yet, or because of `error`. */
export function Pending({ what, error }: { what: string; error?: string }): ReactNode {
  if (error === undefined) return <Loading what={`Loading ${what}`} />;
  return (
    <Empty icon={CircleAlert} title={`Cannot show ${what}`}>
      <p role="alert">{error}</p>
    </Empty>
  );
}

export function Callout({ tone = 'bad', children }: { tone?: 'bad' | 'wait'; children: ReactNode }): ReactNode {
  return (
    <div className="callout" data-tone={tone} role={tone === 'bad' ? 'alert' : 'status'}>
      <CircleAlert />
      <div className="grow">{children}</div>
    </div>
  );
}
