/** The checks that stand between a stranger's package and the registry. */
import {
  ATTRIBUTE_TYPES,
  CORE_TAGS,
  ConflictError,
  InputError,
  SERVICE_KINDS,
  listWords,
  sentenceFault,
  z,
  type AttributeSpec,
  type Factory,
  type Manifest,
  type ServiceKind,
  type TagSpec,
} from '../../../sdk/internal.ts';

const PATH_DATA = /^[Mm][MZLHVCSQTAEmzlhvcsqtae\d\s,.+-]+$/;

const word = z.string().regex(/^[a-z][a-z\d-]*$/, 'Use lower-case letters, digits and "-", and start with a letter');
const callable = z.custom<unknown>((value) => typeof value === 'function', 'Give a function');

const Attribute = z.strictObject({
  name: word,
  type: z.enum(ATTRIBUTE_TYPES),
  summary: z.string(),
  required: z.boolean().optional(),
  default: z.string().optional(),
  example: z.string().optional(),
  choices: z.array(z.string()).optional(),
  min: z.number().optional(),
  max: z.number().optional(),
  aggregates: z.boolean().optional(),
  isOver: z.boolean().optional(),
} satisfies Record<keyof AttributeSpec, z.ZodType>);

const Tag = z
  .strictObject({
    name: word,
    place: z.enum(['pattern', 'notify']),
    title: z.string(),
    summary: z.string(),
    icon: z.string().max(4000).regex(PATH_DATA, 'Give only the d of an SVG path, such as "M4 12h16"').optional(),
    sentence: z.string().min(1).max(500).optional(),
    nestedSentence: z.string().min(1).max(500).optional(),
    ends: z.boolean().optional(),
    attributes: z.array(Attribute),
    children: z
      .strictObject({
        min: z.int().min(1),
        max: z.int().min(1).optional(),
        onlyEvents: z.boolean().optional(),
        places: z.array(Attribute).optional(),
      })
      .optional(),
    oneOf: z.array(word).optional(),
  } satisfies Record<keyof TagSpec, z.ZodType>)
  .superRefine((tag, context) => {
    for (const key of ['sentence', 'nestedSentence'] as const) {
      const message = sentenceFault(tag[key] ?? '', tag);
      if (message) context.addIssue({ code: 'custom', path: [key], message });
    }
  });

const FactoryShape = z.object({
  start: callable,
  manifest: z
    .strictObject({
      kind: z.enum(SERVICE_KINDS),
      name: word,
      version: z.string().min(1),
      summary: z.string(),
      runtimes: z.array(z.enum(['node', 'browser'])),
      systems: z.array(z.string()).optional(),
      dependencies: z.array(z.string()).optional(),
      settings: z.object({ safeParse: callable }).optional(),
      startsStopped: z.boolean().optional(),
      everyNode: z.boolean().optional(),
      inShards: z.boolean().optional(),
      tags: z.array(Tag).optional(),
      eventAttributes: z.array(Attribute).optional(),
      mode: z.strictObject({ durable: z.boolean(), seesAll: z.boolean().optional() }).optional(),
    } satisfies Record<keyof Manifest, z.ZodType>)
    .refine(
      ({ kind, tags = [] }) =>
        tags.every(({ place, children }) =>
          place === 'pattern' ? kind === 'operator' && children : kind === 'notifier',
        ),
      'Pattern tags come from an operator and say what children they hold, and notify tags come from a notifier',
    ),
});

const METHODS: Partial<Record<ServiceKind, string[]>> = {
  adapter: ['fit', 'read'],
  filter: ['createIndex'],
  detector: ['compile'],
  notifier: ['open'],
  channel: ['send'],
  handler: ['handle'],
  protocol: ['ports'],
  auth: ['changed', 'account', 'ownerOf', 'checkPassword'],
};

export const idOf = ({ kind, name }: Manifest): string => `${kind}.${name}`;

/** A module's default export as factories that can run here. Throws an `InputError` that names what is wrong. */
export function readFactories(exported: unknown): Factory[] {
  if (typeof exported !== 'object' || exported === null)
    throw new InputError('Its default export must be a list of services made with defineService.');
  const factories = [exported].flat() as Factory[];
  const { error } = z.array(FactoryShape).min(1).safeParse(factories);
  if (error) {
    const [{ path, message }] = error.issues as [z.core.$ZodIssue];
    throw new InputError(`Its default export is wrong at ${z.core.toDotPath(path) || 'the top'}: ${message}.`);
  }
  const foreign = factories.find(
    ({ manifest: { runtimes, systems } }) =>
      !runtimes.includes('node') || systems?.includes(process.platform) === false,
  );
  if (!foreign) return factories;
  const { runtimes, systems } = foreign.manifest;
  throw new InputError(
    `${idOf(foreign.manifest)} runs only on ${listWords(runtimes.includes('node') ? systems! : runtimes)}, and this is Node on ${process.platform}.`,
  );
}

/** No two services may have one id, or bring one word. */
export function refuseClashes(manifests: Manifest[]): void {
  const kernel = CORE_TAGS.find(({ name }) => name === 'event')!.attributes.map(({ name }) => `the attribute ${name}`);
  const owners = new Map(
    [...CORE_TAGS.map(({ name }) => `the tag <${name}>`), ...kernel].map((claim) => [claim, 'the language']),
  );
  for (const manifest of manifests) {
    const { tags = [], eventAttributes = [] } = manifest;
    const id = idOf(manifest);
    for (const claim of [
      `the id ${id}`,
      ...tags.map(({ name }) => `the tag <${name}>`),
      ...eventAttributes.map(({ name }) => `the attribute ${name}`),
    ]) {
      if (owners.has(claim))
        throw new ConflictError(
          `${id} cannot have ${claim}, which ${owners.get(claim) === id ? 'another service' : owners.get(claim)} has. Rename it.`,
        );
      owners.set(claim, id);
    }
  }
}

/** What `start` gave must be what its kind offers. Otherwise the fault would show only later, and elsewhere. */
export function refuseMisfit({ kind, tags, eventAttributes }: Manifest, instance: unknown): void {
  const needed =
    kind === 'operator' ? [tags?.length && 'rule', eventAttributes?.length && 'condition'] : (METHODS[kind] ?? []);
  const missing = needed.filter(
    (name): name is string => !!name && (instance as Record<string, unknown> | undefined)?.[name] === undefined,
  );
  if (missing.length) throw new Error(`what its start gave lacks ${listWords(missing, 'and')}`);
}
