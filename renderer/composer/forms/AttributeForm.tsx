import { useId, type ReactNode } from 'react';
import {
  attributesOf,
  findTag,
  type AttributeSpec,
  type Element,
  type Vocabulary,
} from '../../../broker/language/index.ts';
import { Field } from '../../ui/controls.tsx';
import { choicesOf } from '../choices.ts';
import { useSurroundings } from '../context.ts';
import { editTree, useDraft } from '../draft.ts';
import { samePath, setAttribute, type Path } from '../edits.ts';
import { isError } from '../problems.ts';
import { useTopics } from '../topics.ts';
import type { Reach } from './condition-rows.ts';
import { ConditionBuilder } from './ConditionBuilder.tsx';
import { reachAt } from './reach.ts';

const MAX_SUGGESTIONS = 50;
const LONG_TYPES = ['condition', 'expression', 'topic', 'topic-filter', 'words'];
const DURATIONS = ['10s', '30s', '1m', '5m', '10m', '30m', '1h', '1d'];

interface Props {
  node: Element;
  path: Path;
}

const labelOf = (name: string): string => name[0]!.toUpperCase() + name.slice(1).replaceAll('-', ' ');

function specsOf({ tag }: Element, vocabulary: Vocabulary): AttributeSpec[] {
  const spec = findTag(vocabulary, tag);
  return spec ? attributesOf(spec, vocabulary) : [];
}

const optionsOf = (values: string[]): ReactNode =>
  [...new Set(values)].map((value) => <option key={value} value={value} />);

function TopicOptions({ typed }: { typed: string }): ReactNode {
  return optionsOf(useTopics(typed, MAX_SUGGESTIONS).topics?.map(({ topic }) => topic) ?? []);
}

function suggestionsFor({ type }: AttributeSpec, { fields }: Reach): string[] {
  if (type === 'keys' || type === 'expression') return fields.map(({ name }) => name);
  return type === 'duration' ? DURATIONS : type === 'zone' ? Intl.supportedValuesOf('timeZone') : [];
}

function AttributeField({ node, path, spec, reach }: Props & { spec: AttributeSpec; reach: Reach }): ReactNode {
  const { vocabulary, problems } = useSurroundings();
  const listId = useId();
  const { name, type } = spec;
  const value = node.attributes[name] ?? '';
  const choices = choicesOf(node.tag, spec, vocabulary);
  const own = problems.filter((problem) => problem.attribute === name && samePath(problem.path, path));
  const onText = (text: string): void =>
    editTree((root) => setAttribute(root, path, name, text), `${path.join()} ${name}`);
  const bound = { value, onChange: ({ target }: { target: { value: string } }) => onText(target.value) };
  const suggestions = suggestionsFor(spec, reach);
  const example = spec.example && `e.g. ${spec.example}`;
  return (
    <Field
      label={labelOf(name)}
      hint={own[0]?.message ?? spec.summary.replaceAll('`', '')}
      error={own.find(isError)?.message}
      wide={LONG_TYPES.includes(type)}
    >
      {(control) =>
        choices ? (
          <select {...control} {...bound}>
            <option value="">{spec.default ? `${spec.default} (default)` : 'Not set'}</option>
            {[...new Set([...choices, value])].filter(Boolean).map((choice) => (
              <option key={choice}>{choice}</option>
            ))}
          </select>
        ) : (
          <>
            {type === 'condition' && <ConditionBuilder label={name} text={value} reach={reach} onText={onText} />}
            <input
              {...control}
              {...bound}
              className="mono"
              placeholder={
                spec.default ?? (type === 'condition' ? `or type it${example ? `, ${example}` : ''}` : example)
              }
              list={type === 'topic-filter' || suggestions.length ? listId : undefined}
              aria-required={spec.required}
              autoComplete="off"
              spellCheck={false}
            />
            <datalist id={listId}>
              {type === 'topic-filter' ? <TopicOptions typed={value} /> : optionsOf(suggestions)}
            </datalist>
          </>
        )
      }
    </Field>
  );
}

/** A control for each attribute that the element's tag takes. The subscription's name has its own, in the toolbar. */
export function AttributeForm({ node, path }: Props): ReactNode {
  const { vocabulary, fields } = useSurroundings();
  const reach = reachAt(
    useDraft((draft) => draft.root),
    path,
    fields,
  );
  return (
    <div className="attribute-form">
      {specsOf(node, vocabulary)
        .filter(({ name }) => path.length > 0 || name !== 'id')
        .map((spec) => (
          <AttributeField key={spec.name} {...{ node, path, spec, reach }} />
        ))}
    </div>
  );
}
