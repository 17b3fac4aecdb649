import { TriangleAlert } from 'lucide-react';
import { Component, type ReactNode } from 'react';
import { messageOf } from '../../sdk/api/index.ts';
import { Button } from '../ui/controls.tsx';
import { Empty } from '../ui/states.tsx';

/** A fault in one view leaves the others in reach. */
export class Boundary extends Component<{ children: ReactNode }, { fault?: string }> {
  override state: { fault?: string } = {};

  static getDerivedStateFromError(error: unknown): { fault: string } {
    return { fault: messageOf(error) };
  }

  override render(): ReactNode {
    if (this.state.fault === undefined) return this.props.children;
    return (
      <Empty icon={TriangleAlert} title="This view has failed">
        <p>{this.state.fault}</p>
        <Button onClick={() => location.reload()}>Reload the console</Button>
      </Empty>
    );
  }
}
