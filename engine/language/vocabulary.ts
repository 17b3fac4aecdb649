export const ATTRIBUTE_TYPES = [
  'text',
  'name', // letters, digits, _ . and -
  'topic',
  'topic-filter',
  'duration',
  'period', // a duration, or a unit of the calendar
  'count',
  'range', // of counts: 3, 2-5 or 1+
  'boolean',
  'choice',
  'condition',
  'expression',
  'keys', // expressions with commas between them
  'words', // with spaces between them
  'key-list', // words, a JSON list, or table:NAME
  'zone',
] as const;
export type AttributeType = (typeof ATTRIBUTE_TYPES)[number];

export interface AttributeSpec {
  name: string;
  type: AttributeType;
  summary: string;
  required?: boolean;
  /** As it would be written. */
  default?: string;
  /** What a form puts in, or hints at, when there is no default. */
  example?: string;
  choices?: string[];
  /** Bounds of a count, or of a duration in milliseconds. The least is 1 unless given. */
  min?: number;
  max?: number;
  /** It tests many events at once, so a form suggests `count(*)` and the like first. */
  aggregates?: boolean;
  /** With it, a tag that `ends` tells of something that is over, and raises no alarm. */
  isOver?: boolean;
}

export interface TagSpec {
  name: string;
  /** Whether it is a node of the pattern, a child of `<notify>`, or one of the two tags that frame them. */
  place: 'pattern' | 'notify' | 'frame';
  /** For a palette: a few words. */
  title: string;
  summary: string;
  /** SVG path data, stroked on a grid of 24 by 24. Without it the console shows a puzzle piece. */
  icon?: string;
  /**
   * How it reads after "Match when": `{when} on {$children}[ for {for}]`. `{name}` is an attribute, and a part in `[ ]`
   * is left out if its attribute is not given. Without it the tag is told by its title and attributes.
   */
  sentence?: string;
  /** Takes the place of `sentence` where a child is a pattern, and not an `<event>`. */
  nestedSentence?: string;
  /** As the whole pattern it raises an alarm, which is active until its rule clears it. */
  ends?: boolean;
  attributes: AttributeSpec[];
  /** How many nodes it holds, and whether they must be `<event>`. Without this it holds none. */
  children?: {
    min: number;
    max?: number;
    onlyEvents?: boolean;
    /**
     * Its `<event>` children are places with these further attributes. Every event on their topics reaches its rule, which
     * tests their conditions itself. Those may read `prev` and the places before.
     */
    places?: AttributeSpec[];
  };
  /** It needs exactly one of these attributes. A new node gets the first. */
  oneOf?: string[];
}

/** Which meta-service brings a word. A stopped service's words stay known, so that an error can name it. */
export interface Provided {
  service?: string;
  stopped?: boolean;
}

/** The words that subscriptions may use right now. It is plain data, so the console checks with the broker's own. */
export interface Vocabulary {
  tags: (TagSpec & Provided)[];
  /** Further conditions on `<event>`. */
  eventAttributes: (AttributeSpec & Provided)[];
  modes: ({ name: string; summary: string; durable: boolean } & Provided)[];
  filters: ({ name: string } & Provided)[];
  detectors: ({ name: string } & Provided)[];
  /** The channels, which `<send>` can name. People are a business's own, and are not listed. */
  recipients: ({ name: string } & Provided)[];
}

export const CONTEXTS = ['chronicle', 'continuous', 'cumulative', 'unrestricted', 'recent'] as const;
export type Context = (typeof CONTEXTS)[number];

const ALIAS: AttributeSpec = {
  name: 'as',
  type: 'name',
  summary: 'An alias, by which guards and fields read its events',
};
const GUARD: AttributeSpec = { name: 'when', type: 'condition', summary: 'A guard: a test across the events' };

const COMBINING: AttributeSpec[] = [
  {
    name: 'within',
    type: 'duration',
    summary: 'From the first event to the last takes less than this',
    example: '10m',
  },
  { name: 'context', type: 'choice', summary: 'Which candidates match', choices: [...CONTEXTS], default: 'chronicle' },
];

const OF_ACTION: AttributeSpec[] = [
  {
    name: 'on',
    type: 'choice',
    summary: 'At each match, when its alarm ends, or when that is acknowledged',
    choices: ['match', 'cleared', 'acknowledged'],
    default: 'match',
  },
  { name: 'type', type: 'text', summary: "The body's content type; JSON is recognised", example: 'text/plain' },
];

export const CORE_TAGS: TagSpec[] = [
  {
    name: 'subscription',
    place: 'frame',
    title: 'Subscription',
    summary: 'One pattern, and how to notify',
    attributes: [
      { name: 'id', type: 'name', summary: 'Its name' },
      { name: 'by', type: 'keys', summary: 'Runs the pattern apart for each value', example: 'ip' },
      {
        name: 'clock',
        type: 'choice',
        summary: 'What times an event',
        choices: ['arrival', 'event'],
        default: 'arrival',
      },
      {
        name: 'at',
        type: 'choice',
        summary: 'Where it runs: at the broker, or in the one client that publishes its events',
        choices: ['broker', 'publisher'],
        default: 'broker',
      },
      {
        name: 'lateness',
        type: 'duration',
        summary: 'How long the event clock waits for stragglers',
        default: '5s',
        min: 0,
      },
      {
        name: 'idle',
        type: 'duration',
        summary: 'After this long without events the event clock runs on',
        default: '1m',
      },
      {
        name: 'time',
        type: 'expression',
        summary: 'The field that times its events, on the event clock',
        example: 'Time',
      },
      { name: 'zone', type: 'zone', summary: 'That of a time which names none, and of calendar windows' },
      { name: 'durable', type: 'boolean', summary: 'What waits survives a restart or a crash', default: 'true' },
      { name: 'filter', type: 'name', summary: 'Pins it to this filter' },
      { name: 'detector', type: 'name', summary: 'Pins it to this detector' },
    ],
  },
  {
    name: 'event',
    place: 'pattern',
    title: 'Event',
    summary: 'An event on a topic',
    attributes: [
      { name: 'topic', type: 'topic-filter', summary: '+ stands for one level, # for the rest', required: true },
      { name: 'when', type: 'condition', summary: 'A condition on the event', example: 'value > 90' },
      ALIAS,
      { name: 'by', type: 'keys', summary: "Its key, in place of the subscription's" },
      {
        name: 'each',
        type: 'expression',
        summary: 'A list, each item of which is an event of its own',
        example: 'alerts',
      },
    ],
  },
  {
    name: 'seq',
    place: 'pattern',
    title: 'Sequence',
    summary: 'Its children occur one after another',
    attributes: COMBINING,
    children: { min: 2 },
  },
  {
    name: 'and',
    place: 'pattern',
    title: 'All of',
    summary: 'All its children occur, in any order',
    attributes: COMBINING,
    children: { min: 2 },
  },
  {
    name: 'or',
    place: 'pattern',
    title: 'Any of',
    summary: 'Any of its children occurs',
    attributes: [],
    children: { min: 1 },
  },
  {
    name: 'not',
    place: 'pattern',
    title: 'Not',
    summary: 'Inside a sequence: none of these events comes at this point',
    attributes: [],
    children: { min: 1, onlyEvents: true },
  },
  {
    name: 'notify',
    place: 'frame',
    title: 'Notify',
    summary: 'What becomes of a match',
    attributes: [
      {
        name: 'severity',
        type: 'choice',
        summary:
          'How bad its alarm is. With this any match raises one; without it a state, silence or window raises a minor one',
        choices: ['critical', 'major', 'minor', 'info'],
      },
      {
        name: 'title',
        type: 'text',
        summary: 'Of its alarm and its messages, in Liquid',
        example: '{{ key }} is too hot',
      },
      { name: 'mode', type: 'name', summary: 'How receivers get it', default: 'push' },
      { name: 'topic', type: 'topic', summary: 'Where it is published; matches/<id> unless given' },
      { name: 'when', type: 'condition', summary: 'Only matches that pass this test' },
      { name: 'ttl', type: 'duration', summary: 'How long it may wait to be taken', example: '7d' },
      { name: 'cleared', type: 'boolean', summary: 'Also tell when the alert ends', default: 'false' },
      {
        name: 'share',
        type: 'choice',
        summary: 'With "fields", whoever may read its topic gets the key and the fields, though not the events',
        choices: ['nothing', 'fields'],
        default: 'nothing',
      },
    ],
  },
  {
    name: 'field',
    place: 'notify',
    title: 'Field',
    summary: "A value in the match's fields",
    attributes: [
      { name: 'name', type: 'text', summary: 'Its name', required: true },
      { name: 'value', type: 'expression', summary: 'Computed like a guard', required: true, example: 'max(a.value)' },
    ],
  },
  {
    name: 'limit',
    place: 'notify',
    title: 'Limit',
    summary: 'At most one match for each key in a while',
    attributes: [
      {
        name: 'once-per',
        type: 'text',
        summary: 'A duration, or "day" for a calendar day',
        required: true,
        example: '1h',
      },
      { name: 'zone', type: 'zone', summary: 'Where the day is reckoned', default: 'UTC' },
    ],
  },
  {
    name: 'inhibit',
    place: 'notify',
    title: 'Inhibit',
    summary: "Tells nobody while another subscription's alarm is active",
    attributes: [
      { name: 'by', type: 'name', summary: 'That subscription', required: true, example: 'site-offline' },
      {
        name: 'when',
        type: 'condition',
        summary: 'Which of its alarms count; `other` reads each',
        example: 'site = other.site',
      },
    ],
  },
  {
    name: 'send',
    place: 'notify',
    title: 'Send',
    summary: 'Hands the match to a person, a group or an offer',
    attributes: [
      {
        name: 'to',
        type: 'text',
        summary: 'A recipient, a group, offer:NUMBER or desktop',
        required: true,
        example: 'desktop',
      },
      { name: 'template', type: 'name', summary: 'The template of the message' },
      {
        name: 'after',
        type: 'duration',
        summary: 'Escalates: only if by then nobody has acknowledged, and the alert has not cleared',
        example: '15m',
      },
      {
        name: 'every',
        type: 'duration',
        summary: 'Reminds, until it is acknowledged or clears',
        example: '1h',
        min: 1000,
      },
      { name: 'urgent', type: 'boolean', summary: 'Ignores quiet hours, and goes first', default: 'false' },
      {
        name: 'digest',
        type: 'text',
        summary: 'Gathers matches for this long, or "off" for not even in a storm',
        example: '1h',
      },
      { name: 'business', type: 'name', summary: 'For an admin: whose recipient it is' },
    ],
  },
  {
    name: 'publish',
    place: 'notify',
    title: 'Publish',
    summary: "Publishes its text, exactly, as an event's body",
    attributes: [
      { name: 'topic', type: 'text', summary: 'Where to, in Liquid', required: true, example: 'cmnd/{{ key }}/POWER' },
      ...OF_ACTION,
      { name: 'retain', type: 'boolean', summary: "It becomes its topic's retained value", default: 'false' },
      { name: 'qos', type: 'choice', summary: 'As in MQTT', choices: ['0', '1', '2'], default: '1' },
    ],
  },
  {
    name: 'call',
    place: 'notify',
    title: 'Call',
    summary: 'Sends its text to an endpoint that an admin has set',
    attributes: [
      { name: 'endpoint', type: 'name', summary: 'Its name', required: true },
      {
        name: 'method',
        type: 'choice',
        summary: 'Of HTTP',
        choices: ['POST', 'PUT', 'PATCH', 'DELETE', 'GET'],
        default: 'POST',
      },
      {
        name: 'path',
        type: 'text',
        summary: "Added to the endpoint's address, in Liquid",
        example: '/tickets/{{ key }}',
      },
      ...OF_ACTION,
    ],
  },
];

export function findTag(vocabulary: Vocabulary, name: string): (TagSpec & Provided) | undefined {
  return vocabulary.tags.find((tag) => tag.name === name);
}

/** The attributes of the places in this tag, if its children are such. */
export function placeAttributes(vocabulary: Vocabulary, tag: string | undefined): AttributeSpec[] | undefined {
  return tag === undefined ? undefined : findTag(vocabulary, tag)?.children?.places;
}

/** All that a tag takes: its own attributes, those of every node, and those that services and its parent add to `<event>`. */
export function attributesOf(tag: TagSpec, vocabulary: Vocabulary, parent?: string): (AttributeSpec & Provided)[] {
  if (tag.name === 'event')
    return [...tag.attributes, ...(placeAttributes(vocabulary, parent) ?? []), ...vocabulary.eventAttributes];
  if (tag.place !== 'pattern' || tag.name === 'not') return tag.attributes;
  // An operator that declares `when` gives it a meaning of its own, and then has no guard.
  const common = [GUARD, ALIAS].filter(({ name }) => !tag.attributes.some((own) => own.name === name));
  return [...tag.attributes, ...common];
}
