import { useEffect, useRef, useState, type ReactNode, type RefObject } from 'react';
import { messageOf } from '../../sdk/api/index.ts';
import { useQuestion } from './confirm.ts';
import { Bullets, Button } from './controls.tsx';
import { inFormWords } from './refusal.ts';
import { Callout } from './states.tsx';
import { showFailure } from './toast.ts';

/** Shows a `<dialog>` as a modal while the component is mounted, and then gives the focus back. */
export function useModal(): RefObject<HTMLDialogElement | null> {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    dialog.current?.showModal();
    return () => opener?.focus();
  }, []);
  return dialog;
}

interface DialogProps {
  title: string;
  /** Without one, the dialog only shows something, and has a Close button. */
  action?: string;
  look?: 'primary' | 'danger';
  wide?: boolean;
  /** What the button that closes it says. */
  dismissal?: string;
  /** The focus begins on that button, since any other would lose something to a stray Enter. */
  cautious?: boolean;
  /** Buttons at the left of the footer. */
  extra?: ReactNode;
  /** While its promise is pending the action is disabled. If it rejects, the dialog stays and says why. */
  onSubmit?: (cancelled: AbortSignal) => unknown;
  /** `onSubmit` undoes its work if its signal is aborted. Any other action goes on, and the button then says Close. */
  undoable?: boolean;
  onCancel: () => void;
  children: ReactNode;
}

export function Dialog(props: DialogProps): ReactNode {
  const { title, action, look = 'primary', wide, cautious = false, extra, undoable, onSubmit, children } = props;
  const dialog = useModal();
  const [{ busy, refusal }, setProgress] = useState<{ busy?: boolean; refusal?: string }>({});
  const { dismissal = action && (!busy || undoable) ? 'Cancel' : 'Close' } = props;
  const [cancelling] = useState(() => new AbortController());
  function onCancel(): void {
    cancelling.abort();
    props.onCancel();
  }
  const labelOf = (name: string): string | undefined =>
    dialog.current?.querySelector<HTMLInputElement>(`[data-name="${name}"]`)?.labels?.[0]?.textContent;
  async function submit(): Promise<void> {
    setProgress({ busy: true });
    try {
      await onSubmit?.(cancelling.signal);
      setProgress({});
    } catch (error) {
      if (dialog.current) setProgress({ refusal: inFormWords(messageOf(error), labelOf) });
      else if (error !== cancelling.signal.reason) showFailure(`${title}: it was not done`)(error);
    }
  }
  return (
    <dialog
      ref={dialog}
      className={wide ? 'dialog wide' : 'dialog'}
      aria-label={title}
      onClose={({ target, currentTarget }) => target === currentTarget && onCancel()}
    >
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          if (!busy) void submit();
        }}
      >
        <h2>{title}</h2>
        {children}
        {refusal && <Callout>{refusal}</Callout>}
        <footer className="row">
          <span className="row grow">{extra}</span>
          <Button ref={(button) => void button?.toggleAttribute('autofocus', cautious)} onClick={onCancel}>
            {dismissal}
          </Button>
          {action && (
            <Button type="submit" look={look} aria-disabled={busy}>
              {action}
            </Button>
          )}
        </footer>
      </form>
    </dialog>
  );
}

/** Where `confirm` asks its questions. */
export function Confirmation(): ReactNode {
  const { open } = useQuestion();
  if (!open) return null;
  const { title, text, items, dependants, action, answer } = open;
  return (
    <Dialog title={title} action={action} look="danger" onSubmit={() => answer(true)} onCancel={() => answer(false)}>
      <p className="muted">{text}</p>
      {items && <Bullets items={items} />}
      {dependants && (
        <>
          <p>{dependants.lines.length ? 'What depends on it:' : 'Nothing that you may see depends on it.'}</p>
          <Bullets items={dependants.lines} />
          <p>
            <a className="link" href={dependants.href} onClick={() => answer(false)}>
              Show it on the map
            </a>
          </p>
        </>
      )}
    </Dialog>
  );
}
