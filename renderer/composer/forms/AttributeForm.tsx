import { useId, type ReactNode } from 'react';
import {
  attributesOf,
  findTag,
  topicMatches,
  type AttributeSpec,
  type Element,
  type Vocabulary,
} from '../../../broker/language/index.ts';
import { Field } from '../../ui/controls.tsx';
import { useSurroundings } from '../context.ts';
import { editTree } from '../draft.ts';
import { samePath, setAttribute, type Path } from '../edits.ts';
import { isError } from '../problems.ts';
import { choicesOf } from '../choices.ts';

const MAX_SUGGESTIONS = 50;
const LONG_TYPES = ['condition', 'expression'];

interface Props {
  node: Element;
  path: Path;
}

const labelOf = (name: string): string => name[0]!.toUpperCase() + name.slice(1);

function specsOf({ tag }: Element, vocabulary: Vocabulary): AttributeSpec[] {
  const spec = findTag(vocabulary, tag);
  return spec ? attributesOf(spec, vocabulary) : [];
}

function AttributeField({ node, path, spec }: Props & { spec: AttributeSpec }): ReactNode {
  const { vocabulary, topics, problems } = useSurroundings();
  const listId = useId();
  const { name, type } = spec;
  const value = node.attributes[name] ?? '';
  const choices = choicesOf(node.tag, spec, vocabulary);
  const own = problems.filter((problem) => problem.attribute === name && samePath(problem.path, path));
  const onChange = ({ target }: { target: { value: string } }): void =>
    editTree((root) => setAttribute(root, path, name, target.value), `${path.join()} ${name}`);

  const observed = type === 'condition' && topics.find(({ topic }) => topicMatches(node.attributes.topic ?? '', topic));
  const fields = observed ? observed.fields?.slice(0, 8).map((field) => field.name) : undefined;
  const suggested = type === 'topic-filter' ? topics.filter(({ topic }) => topic.includes(value)) : [];
  return (
    <Field
      label={labelOf(name)}
      hint={own[0]?.message ?? (fields?.length ? `Fields seen: ${fields.join(', ')}` : spec.summary)}
      error={own.find(isError)?.message}
      wide={LONG_TYPES.includes(type)}
    >
      {(control) =>
        choices ? (
          <select {...control} value={value} onChange={onChange}>
            <option value="">{spec.default ? `${spec.default} (default)` : 'Not set'}</option>
            {[...new Set([...choices, value])].filter(Boolean).map((choice) => (
              <option key={choice}>{choice}</option>
            ))}
          </select>
        ) : (
          <>
            <input
              {...control}
              className="mono"
              value={value}
              onChange={onChange}
              placeholder={spec.default ?? (spec.example && `e.g. ${spec.example}`)}
              list={suggested.length ? listId : undefined}
              aria-required={spec.required}
              autoComplete="off"
              spellCheck={false}
            />
            <datalist id={listId}>
              {suggested.slice(0, MAX_SUGGESTIONS).map(({ topic }) => (
                <option key={topic} value={topic} />
              ))}
            </datalist>
          </>
        )
      }
    </Field>
  );
}

/** A control for each attribute that the element's tag takes. The subscription's name has its own, in the toolbar. */
export function AttributeForm({ node, path }: Props): ReactNode {
  const { vocabulary } = useSurroundings();
  return (
    <div className="attribute-form">
      {specsOf(node, vocabulary)
        .filter(({ name }) => path.length > 0 || name !== 'id')
        .map((spec) => (
          <AttributeField key={spec.name} node={node} path={path} spec={spec} />
        ))}
    </div>
  );
}
