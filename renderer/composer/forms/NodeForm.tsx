import { ArrowLeft, ArrowRight, CopyPlus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { elementAt, findTag, printXml, type Element, type TagSpec } from '../../../engine/language/index.ts';
import { TagIcon } from '../../tree/NodeFace.tsx';
import { CopyButton, IconButton } from '../../ui/controls.tsx';
import { useComposer } from '../../draft/context.ts';
import { editTree } from '../../draft/draft.ts';
import { element, hasRoom, remove, retag, shift, wrap, type Edited, type Path } from '../../draft/edits.ts';
import { duplicate } from '../../draft/keyboard.ts';
import { AttributeForm } from './AttributeForm.tsx';

interface TagMenuProps {
  label: string;
  tags: TagSpec[];
  edit: (root: Element, tag: TagSpec) => Edited;
}

function TagMenu({ label, tags, edit }: TagMenuProps): ReactNode {
  return (
    <select
      className="menu"
      aria-label={label}
      value=""
      onChange={({ target }) => editTree((root) => edit(root, tags[Number(target.value)]!))}
    >
      <option value="" hidden>
        {label}…
      </option>
      {tags.map(({ name, title }, index) => (
        <option key={name} value={index}>
          {title}
        </option>
      ))}
    </select>
  );
}

export function NodeForm({ root, path }: { root: Element; path: Path }): ReactNode {
  const { vocabulary } = useComposer();
  const node = elementAt(root, path)!;
  const tag = findTag(vocabulary, node.tag);
  const siblings = path.length > 1 ? elementAt(root, path.slice(0, -1))!.children : [node];
  const branches = vocabulary.tags.filter(
    ({ place, children, stopped }) => place === 'pattern' && children && !stopped,
  );
  return (
    <div className="stack">
      <div className="row">
        <TagIcon tag={node.tag} vocabulary={vocabulary} />
        <h2 className="clip grow">{tag?.title ?? node.tag}</h2>
        <span className="number">
          <IconButton
            icon={ArrowLeft}
            label="Move earlier"
            disabled={siblings[0] === node}
            onClick={() => editTree((tree) => shift(tree, path, -1))}
          />
          <IconButton
            icon={ArrowRight}
            label="Move later"
            disabled={siblings.at(-1) === node}
            onClick={() => editTree((tree) => shift(tree, path, 1))}
          />
          <CopyButton label="Copy the node" text={printXml(node)} />
          <IconButton icon={CopyPlus} label="Duplicate the node" onClick={() => duplicate(path, vocabulary)} />
          <IconButton icon={Trash2} label="Delete the node" onClick={() => editTree((tree) => remove(tree, path))} />
        </span>
      </div>
      {node.tag !== 'event' && <p className="muted small">{tag?.summary}.</p>}
      <AttributeForm key={path.join()} node={node} path={path} />
      <div className="row reshape">
        <TagMenu
          label="Wrap in"
          tags={branches.filter(({ name }) => hasRoom(element(name), node, vocabulary))}
          edit={(tree, outer) => wrap(tree, path, outer)}
        />
        {node.tag !== 'event' && (
          <TagMenu
            label="Turn into"
            tags={branches.filter((other) => other !== tag)}
            edit={(tree, other) => retag(tree, path, other, vocabulary)}
          />
        )}
      </div>
    </div>
  );
}
