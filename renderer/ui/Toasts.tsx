import { BellRing, CircleAlert, CircleCheck, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Badge, IconButton } from './controls.tsx';
import { dismiss, useToasts } from './toast.ts';

const LOOKS = {
  done: { Icon: CircleCheck, tone: 'good' },
  notice: { Icon: BellRing, tone: 'wait' },
  failure: { Icon: CircleAlert, tone: 'bad' },
};

export function Toasts(): ReactNode {
  const { shown } = useToasts();
  return (
    <section className="toasts stack tight" aria-label="Notifications" aria-live="polite">
      {shown.map(({ id, kind, title, text, href, replaced }) => {
        const { Icon, tone } = LOOKS[kind];
        return (
          <div key={id} className="toast" data-tone={tone}>
            <Icon />
            <div className="grow">
              <strong>{title}</strong> {kind === 'notice' && replaced > 0 && <Badge>and {replaced} before</Badge>}
              <p className="muted">{text}</p>
              {href && (
                <a href={href} onClick={() => dismiss(id)}>
                  Open the match
                </a>
              )}
            </div>
            <IconButton icon={X} label="Dismiss" onClick={() => dismiss(id)} />
          </div>
        );
      })}
    </section>
  );
}
