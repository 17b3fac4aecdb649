/** What the pages of all inputs are made of. */
import { useState, type ReactNode } from 'react';
import { messageOf } from '../../sdk/api/index.ts';
import { Button, CopyButton } from '../ui/controls.tsx';
import { Card } from '../ui/Listing.tsx';
import { inFormWords } from '../ui/refusal.ts';
import { Callout } from '../ui/states.tsx';
import { Arrivals, type Watched } from './Arrivals.tsx';

export function InputPage({ children, ...watched }: Watched & { children: ReactNode }): ReactNode {
  return (
    <div className="cards inputs">
      <div className="column">{children}</div>
      <div className="column">
        <Arrivals {...watched} />
      </div>
    </div>
  );
}

interface SetUpProps {
  title: string;
  text: string;
  action: string;
  /** If it rejects, the form says why. */
  onSubmit: () => Promise<unknown>;
  /** What is wrong, until a refusal says something newer. */
  fault?: string | undefined;
  /** The label of the field that a refusal names by its path. */
  labelOf?: (path: string) => string | undefined;
  /** At the right of the title, and beside the button. */
  state?: ReactNode;
  extra?: ReactNode;
  children: ReactNode;
}

export function SetUp({
  title,
  text,
  action,
  onSubmit,
  fault,
  labelOf,
  state,
  extra,
  children,
}: SetUpProps): ReactNode {
  const [{ busy, refusal = fault }, setProgress] = useState<{ busy?: boolean; refusal?: string }>({});
  function submit(): void {
    setProgress({ busy: true });
    onSubmit().then(
      () => setProgress({}),
      (error: unknown) => setProgress({ refusal: inFormWords(messageOf(error), (path) => labelOf?.(path)) }),
    );
  }
  return (
    <Card title={title} actions={state}>
      <form className="stack padded" onSubmit={(event) => (event.preventDefault(), busy || submit())}>
        <p className="muted">{text}</p>
        {children}
        {refusal && <Callout>{refusal}</Callout>}
        <div className="row">
          <Button type="submit" look="primary" aria-disabled={busy}>
            {action}
          </Button>
          {extra}
        </div>
      </form>
    </Card>
  );
}

/** Something to give the other system. `copied` is for text that is shown with its secret hidden. */
export function Snippet({ title, text, copied = text }: { title: string; text: string; copied?: string }): ReactNode {
  return (
    <div className="stack tight" role="group" aria-label={title}>
      <div className="row">
        <h3 className="grow">{title}</h3>
        <CopyButton label={`Copy: ${title}`} text={copied} />
      </div>
      <pre className="code">{text}</pre>
    </div>
  );
}
