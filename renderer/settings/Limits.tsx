import type { ReactNode } from 'react';
import { useSettingsForm } from '../services/SettingsDialog.tsx';
import { Button } from '../ui/controls.tsx';
import { Card } from '../ui/Listing.tsx';
import { showFailure, toast } from '../ui/toast.ts';

export function Limits(): ReactNode {
  const { form, save } = useSettingsForm('limits');
  const saved = (): void => toast({ kind: 'done', title: 'Saved the limits', text: 'They hold from the next start.' });
  const actions = (
    <Button type="submit" look="primary" disabled={!save}>
      Save
    </Button>
  );
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        save?.().then((isSaved) => isSaved && saved(), showFailure('The limits were not saved'));
      }}
    >
      <Card
        title="Limits"
        note="A change holds from the broker's next start. An empty box has the file's value, or else its default."
        actions={actions}
      >
        <div className="padded">{form}</div>
      </Card>
    </form>
  );
}
