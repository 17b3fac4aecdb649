import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { confirm } from './confirm.ts';
import { IconButton } from './controls.tsx';
import { showFailure } from './toast.ts';

/** Asks first. `loses` says what goes with it. */
export function DeleteButton({
  name,
  loses,
  remove,
}: {
  name: string;
  loses: string;
  remove: () => Promise<unknown>;
}): ReactNode {
  async function ask(): Promise<void> {
    if (await confirm({ title: `Delete ${name}?`, text: loses, action: 'Delete' })) await remove();
  }
  return (
    <IconButton
      icon={Trash2}
      label={`Delete ${name}`}
      onClick={() => void ask().catch(showFailure(`Cannot delete ${name}`))}
    />
  );
}
