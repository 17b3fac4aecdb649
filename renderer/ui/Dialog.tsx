import { useEffect, useRef, type ReactNode } from 'react';
import { useQuestion } from './confirm.ts';
import { Button } from './controls.tsx';

interface DialogProps {
  title: string;
  action: string;
  look?: 'primary' | 'danger';
  onSubmit: () => void;
  onCancel: () => void;
  children: ReactNode;
}

export function Dialog({ title, action, look = 'primary', onSubmit, onCancel, children }: DialogProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    dialog.current?.showModal();
    return () => opener?.focus();
  }, []);
  return (
    <dialog ref={dialog} className="dialog" aria-label={title} onClose={onCancel}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit();
        }}
      >
        <h2>{title}</h2>
        {children}
        <footer className="row">
          <Button onClick={onCancel}>Cancel</Button>
          <Button type="submit" look={look}>
            {action}
          </Button>
        </footer>
      </form>
    </dialog>
  );
}

/** Where `confirm` asks its questions. */
export function Confirmation(): ReactNode {
  const { open } = useQuestion();
  if (!open) return null;
  const { title, text, items, action, answer } = open;
  return (
    <Dialog title={title} action={action} look="danger" onSubmit={() => answer(true)} onCancel={() => answer(false)}>
      <p className="muted">{text}</p>
      {items && (
        <ul>
          {items.map((item) => (
            <li key={item}>{item}</li>
          ))}
        </ul>
      )}
    </Dialog>
  );
}
