import { FlaskConical } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { change } from '../connection/calls.ts';
import { useRole } from '../connection/connection.ts';
import { Button } from '../ui/controls.tsx';
import { showFailure, toast } from '../ui/toast.ts';
import type { Question } from './explanation.ts';

/** Adds a test to a subscription that does again what led to a match, or what became of an event. */
export function KeepAsTest({ id, about }: { id: string; about: Question }): ReactNode {
  const [state, setState] = useState<'ready' | 'busy' | 'kept'>('ready');
  if (!useRole('analyst')) return null;
  function keep(): void {
    setState('busy');
    change('tests.capture', { id, ...about }).then(
      () => {
        setState('kept');
        toast({ kind: 'done', title: 'Kept as a test', text: `It is under Tests when you edit ${id}.` });
      },
      (error: unknown) => {
        setState('ready');
        showFailure('Cannot make a test of it')(error);
      },
    );
  }
  return (
    <Button icon={FlaskConical} disabled={state !== 'ready'} onClick={keep}>
      {state === 'kept' ? 'Kept as a test' : 'Keep as a test'}
    </Button>
  );
}
