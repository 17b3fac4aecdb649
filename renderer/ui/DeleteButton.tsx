import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { confirm, type Question } from './confirm.ts';
import { IconButton } from './controls.tsx';
import { showFailure } from './toast.ts';

/** Asks first. `loses` says what goes with it. */
export function DeleteButton({
  name,
  loses,
  dependants,
  remove,
}: {
  name: string;
  loses: string;
  dependants?: () => Promise<Question['dependants']>;
  remove: () => Promise<unknown>;
}): ReactNode {
  async function ask(): Promise<void> {
    const question = { title: `Delete ${name}?`, text: loses, dependants: await dependants?.(), action: 'Delete' };
    if (await confirm(question)) await remove();
  }
  return (
    <IconButton
      icon={Trash2}
      label={`Delete ${name}`}
      onClick={() => void ask().catch(showFailure(`Cannot delete ${name}`))}
    />
  );
}
