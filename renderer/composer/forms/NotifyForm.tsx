import { BellRing, Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { findTag, isAction, type Element } from '../../../engine/language/index.ts';
import { Button, IconButton } from '../../ui/controls.tsx';
import { useComposer } from '../../draft/context.ts';
import { editTree } from '../../draft/draft.ts';
import { append, element, fromTag, isPattern, remove, type Path } from '../../draft/edits.ts';
import { ActionForm } from './ActionForm.tsx';
import { AttributeForm } from './AttributeForm.tsx';
import { ReadyMenu } from './ReadyMenu.tsx';

const add = (path: Path, child: Element): void => editTree((root) => append(root, path, child));

/** A new part may lie below the fold, so it gets the focus. */
function addPart(path: Path, child: Element, within: HTMLElement | null): void {
  add(path, child);
  requestAnimationFrame(() =>
    [...(within?.querySelectorAll('.notify-part') ?? [])].at(-1)?.querySelector('input')?.focus(),
  );
}

/** Unlike on the canvas, removing something here selects nothing else. */
function RemoveButton({ what, path }: { what: string; path: Path }): ReactNode {
  const onClick = (): void => editTree((root) => ({ root: remove(root, path).root }));
  return <IconButton icon={Trash2} label={`Remove this ${what}`} onClick={onClick} />;
}

function Notify({ node, path }: { node: Element; path: Path }): ReactNode {
  const { vocabulary } = useComposer();
  return (
    <div className="stack notify">
      <div className="row notify-adders">
        {vocabulary.tags
          .filter(({ place }) => place === 'notify')
          .map((tag) => (
            <Button
              key={tag.name}
              icon={Plus}
              title={tag.summary}
              onClick={({ currentTarget }) => addPart(path, fromTag(tag), currentTarget.closest('.notify'))}
            >
              {tag.title}
            </Button>
          ))}
        <span className="grow" />
        <RemoveButton what="notify" path={path} />
      </div>
      <ReadyMenu path={path} />
      {node.children.map((child, index) => {
        const title = findTag(vocabulary, child.tag)?.title ?? child.tag;
        const Form = isAction(child.tag) ? ActionForm : AttributeForm;
        return (
          <div key={index} className="notify-part" data-tag={child.tag} role="group" aria-label={title}>
            <div className="row">
              <h3 className="grow">{title}</h3>
              <RemoveButton what={child.tag} path={[...path, index]} />
            </div>
            <Form node={child} path={[...path, index]} />
          </div>
        );
      })}
      <AttributeForm node={node} path={path} />
    </div>
  );
}

export function NotifyForm({ root }: { root: Element }): ReactNode {
  const none = root.children.every(isPattern);
  return (
    <div className="stack">
      {none && (
        <p className="muted">
          Matches are pushed on <code>matches/{root.attributes.id}</code>. Add a notify to choose another mode, give
          them fields, switch a device, or be told on this desktop.
        </p>
      )}
      {root.children.map((child, index) => !isPattern(child) && <Notify key={index} node={child} path={[index]} />)}
      <div className="row">
        {none && (
          <Button icon={BellRing} onClick={() => add([], element('notify', {}, [element('send', { to: 'desktop' })]))}>
            Send to desktop
          </Button>
        )}
        <Button icon={Plus} onClick={() => add([], element('notify'))}>
          {none ? 'Add a notify' : 'Add another notify'}
        </Button>
      </div>
    </div>
  );
}
