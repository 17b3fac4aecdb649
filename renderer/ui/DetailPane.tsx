import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { IconButton } from './controls.tsx';

/** One row of a page's table, whole, beside that table. */
export function DetailPane({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose: () => void;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="pane detail-pane" aria-label="Detail">
      <div className="bar">
        <h2 className="grow clip">{title}</h2>
        <IconButton icon={X} label="Close the detail" onClick={onClose} />
      </div>
      <div className="scroll padded stack" tabIndex={0}>
        {children}
      </div>
    </section>
  );
}
