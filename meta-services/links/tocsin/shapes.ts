/** What linked brokers say to each other. Each end checks all that it is sent. */
import { EventType, InputError, isRecord, z, type Data, type Headers } from '../../../sdk/internal.ts';

export const MAX_BROKERS = 256;
export const MAX_WANTS = 1000;
export const MAX_ADVERTISEMENTS = 1000;
export const MAX_PARCELS = 500;
/** Begins the source of each event and advertisement that came over a link. */
export const SOURCE = 'tocsin:';

const id = z.string().min(1).max(64);
const ids = z.array(id).max(MAX_BROKERS);

const Wanted = z.object({ topic: z.string().max(1024), when: z.string().optional() });
export type Wanted = z.output<typeof Wanted>;

/** What one broker tells all the others of itself. The highest version holds. */
export const Profile = z.object({
  id,
  name: id,
  version: z.int(),
  neighbours: ids,
  wants: z.array(Wanted).max(MAX_WANTS),
  advertisements: z.array(EventType).max(MAX_ADVERTISEMENTS),
});
export type Profile = z.output<typeof Profile>;
export const Profiles = z.object({ profiles: z.array(Profile).max(MAX_BROKERS) });

function jsonOrNull(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

export const Carried = z.object({
  topic: z.string(),
  id: z.string(),
  source: z.string().startsWith(SOURCE),
  sequence: z.number(),
  /** At its sender. */
  arrival: z.number(),
  time: z.number(),
  priority: z.int().min(0).max(9),
  expires: z.number().optional(),
  headers: z.custom<Headers>(isRecord).optional(),
  untypedHeaders: z.boolean().optional(),
  contentType: z.string().optional(),
  form: z.enum(['untyped', 'match']).optional(),
  retained: z.boolean().optional(),
  qos: z.literal([0, 1, 2]).optional(),
  native: z.custom<Data>().optional(),
  provenance: z
    .string()
    .refine((text) => z.array(z.string()).safeParse(jsonOrNull(text)).success, 'It is no list of topic filters')
    .optional(),
  sharing: z.enum(['fields', 'redacted']).optional(),
  body: z.string(),
  bodyEncoding: z.enum(['utf-8', 'base64']),
});
export type Carried = z.output<typeof Carried>;

/** How an event came to be sent, where a rule or a subscription made it of one that had crossed a link before. */
export const Trail = z.object({
  /** The brokers where it has been published, before its sender. */
  via: ids.optional(),
  /** A rule has renamed or converted it, so it is not the event that its first broker sends to those who want it. */
  altered: z.boolean().optional(),
  /** How often it, and the events that led to it, have gone from one broker to another before. */
  crossings: z.int().min(0).optional(),
});
export type Trail = z.output<typeof Trail>;

/** `position` rises among the events of one priority in one stream, and never changes. */
export const Parcel = z.object({ position: z.int(), trail: Trail.optional(), event: Carried });
export type Parcel = z.output<typeof Parcel>;

/** A stream is one of the sender's queues. */
export interface Batch {
  stream: string;
  parcels: Parcel[];
}

/** `path` is the whole way, from the broker that asks to the one that answers. */
export const Question = z.object({ path: ids.min(2), subject: z.string().max(64), fields: z.unknown() });
export type Question = z.output<typeof Question>;

export const Frame = z.union([
  Question.extend({ ask: z.int() }),
  z.object({ refuse: z.int(), problem: z.object({ status: z.int(), title: z.string(), detail: z.string() }) }),
  z.object({
    answer: z.int(),
    fields: z.looseObject({ events: z.array(z.looseObject({ topic: z.string() })).optional() }),
  }),
]);
export type Frame = z.output<typeof Frame>;

export const Greeting = z.object({ broker: id, maxFrame: z.int().min(1) });
export type Greeting = z.output<typeof Greeting>;

export function checked<Shape extends z.ZodType>(shape: Shape, value: unknown): z.output<Shape> {
  const { data, error } = shape.safeParse(value);
  if (error) throw new InputError(`A linked broker has sent what cannot be read: ${z.prettifyError(error)}`);
  return data;
}
