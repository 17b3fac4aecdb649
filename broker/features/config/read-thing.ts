/** An element as the thing that it describes. */
import { quote, suggest, type Element } from '../../../sdk/internal.ts';
import type { Configurable, Thing } from '../../kernel/control/configurable.ts';
import { isWords, layoutOf, type Field, type Form } from './form.ts';
import type { Part, Place } from './read.ts';

type Path = readonly PropertyKey[];

class ThingReader {
  private readonly places = new Map<string, Place>();

  constructor(private readonly part: Part) {}

  /** Of the value itself, or else of the nearest around it. */
  placeOf(path: Path): Place {
    return this.places.get(JSON.stringify(path)) ?? this.placeOf(path.slice(0, -1));
  }

  object(element: Element, fields: Field[], path: Path, taken: string[] = []): Thing {
    const { part } = this;
    const { tag } = element;
    this.places.set(JSON.stringify(path), { element });
    if (element.text?.trim()) part.refuse({ element }, `<${tag}> holds no text. Put it in an attribute.`);
    const thing: Thing = {};
    const attributes = fields.filter(({ form }) => form.is === 'value' || isWords(form));
    for (const attribute of Object.keys(element.attributes).filter((each) => ![...taken, 'os'].includes(each))) {
      const place = { element, attribute };
      const field = attributes.find(({ name }) => name.toLowerCase() === attribute);
      if (!field) {
        const inner = fields.find((each) => [each.name, each.tag].some((name) => name.toLowerCase() === attribute));
        const advice = inner
          ? `Write a <${inner.tag}> inside it.`
          : suggest(attribute, [...taken, ...attributes.map(({ name }) => name)]);
        return part.refuse(place, `<${tag}> has no attribute ${quote(attribute)}. ${advice}`);
      }
      const [{ name, form }, text] = [field, this.textOf(element, attribute)];
      this.places.set(JSON.stringify([...path, name]), place);
      thing[name] =
        form.is === 'list'
          ? (text.match(/\S+/g) ?? []).map((word) => this.value(word, form.item, place, name))
          : this.value(text, form, place, name);
    }
    for (const child of element.children) {
      const field = fields.find((each) => each.tag.toLowerCase() === child.tag);
      if (!field) {
        const advice = suggest(
          child.tag,
          fields.map((each) => each.tag),
          (word) => `<${word}>`,
        );
        return part.refuse({ element: child }, `<${child.tag}> cannot stand in <${tag}>. ${advice}`);
      }
      if (Object.hasOwn(element.attributes, field.name.toLowerCase()))
        part.refuse({ element: child }, `${field.name} is given twice. Remove one.`);
      if (part.isForThisSystem(child)) this.add(thing, field, child, [...path, field.name]);
    }
    const missing = fields.find(({ name, required }) => required && thing[name] === undefined);
    if (!missing) return thing;
    const example = attributes.includes(missing) ? `${missing.name}="..."` : `a <${missing.tag}>`;
    return part.refuse({ element }, `<${tag}> needs ${missing.name}. Add ${example}.`);
  }

  private add(thing: Thing, { name, form }: Field, element: Element, path: Path): void {
    if (form.is === 'list') {
      const list = (thing[name] ??= []) as unknown[];
      return void list.push(this.element(element, form.item, [...path, list.length]));
    }
    if (form.is !== 'map') {
      if (name in thing) this.part.refuse({ element }, `${name} is given twice. Remove one.`);
      return void (thing[name] = this.element(element, form, path));
    }
    if (element.attributes.name === undefined)
      this.part.refuse({ element }, `<${element.tag}> needs name. Add name="...".`);
    const [map, key] = [(thing[name] ?? {}) as Thing, this.textOf(element, 'name')];
    if (Object.hasOwn(map, key))
      this.part.refuse({ element, attribute: 'name' }, `${quote(key)} is given twice. Remove one.`);
    thing[name] = { ...map, [key]: this.element(element, form.item, [...path, key], ['name']) };
  }

  private element(element: Element, form: Form, path: Path, taken: string[] = []): unknown {
    if (form.is === 'object') return this.object(element, form.fields, path, taken);
    const [child] = element.children;
    if (child)
      this.part.refuse({ element: child }, `<${element.tag}> holds only text. Put it between <![CDATA[ and ]]>.`);
    const attribute = Object.keys(element.attributes).find((each) => ![...taken, 'value', 'os'].includes(each));
    if (attribute)
      this.part.refuse(
        { element, attribute },
        `<${element.tag}> has no attribute ${quote(attribute)}. ${suggest(attribute, [...taken, 'value'])}`,
      );
    const isAttribute = element.attributes.value !== undefined;
    if (isAttribute && element.text?.trim())
      this.part.refuse({ element }, `<${element.tag}> has a value and a text. Remove one.`);
    this.places.set(JSON.stringify(path), { element });
    return this.value(isAttribute ? this.textOf(element, 'value') : (element.text ?? ''), form, { element });
  }

  private textOf(element: Element, attribute: string): string {
    const written = this.part.value(element, attribute)!;
    return written.unset ? this.part.refuse(written, written.unset) : written.text;
  }

  private value(text: string, form: Form, place: Place, name = place.element.tag): unknown {
    const { types } = form as { types: string[] };
    const word = text.trim().toLowerCase();
    const refuse = (advice: string): never => this.part.refuse(place, `${name} cannot be ${quote(text)}. ${advice}`);
    if (form.nullable && !text) return null;
    if (form.choices)
      return (
        form.choices.find((each) => String(each).toLowerCase() === word) ??
        refuse(suggest(text, form.choices.map(String)))
      );
    if (types.includes('boolean'))
      return ['true', 'false'].includes(word) ? word === 'true' : refuse('Write true or false.');
    // Where it may be either, 007 is text.
    if (types.includes('string'))
      return types.includes('number') && Number.isFinite(+text) && String(+text) === text ? +text : text;
    return /^-?\d+(?:\.\d+)?(?:e[+-]?\d+)?$/.test(word) ? +word : refuse('Write a number, such as 1500 or 2.5.');
  }
}

/** Throws an `InputError` with the place. For a kind with an attachment, it has the file's name and not yet what that holds. */
export function readThing(kind: Configurable, element: Element, part: Part): Thing {
  const { written, writtenFields } = layoutOf(kind);
  const reader = new ThingReader(part);
  const { data, error } = written.safeParse(reader.object(element, writtenFields, []));
  if (data) return data;
  const { path, message } = error.issues[0]!;
  const name = path.findLast((step) => typeof step === 'string') ?? `<${kind.tag}>`;
  return part.refuse(reader.placeOf(path), `${name} is wrong: ${message}.`);
}
