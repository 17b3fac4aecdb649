/** The audit log's entries as sentences. */
import type { AuditEntry } from '../../sdk/api/index.ts';
import { isRecord, stringifyJson, type Data } from '../../engine/language/index.ts';
import { inWords } from '../ui/format.ts';

/** `_` stands for the thing's name. */
const PHRASES: Record<string, string> = {
  'subscriptions.pause': 'Switched off the subscription _',
  'subscriptions.resume': 'Switched on the subscription _',
  'accounts.changePassword': 'Changed their own password',
  'tokens.create': 'Made a token for _',
  'tokens.delete': 'Revoked a token of _',
  'services.start': 'Started _',
  'services.stop': 'Stopped _',
  'services.activate': 'Put _ in charge',
  'settings.put': 'Saved the settings of _',
  'topics.forget': 'Forgot the topics _',
  'clients.disconnect': 'Disconnected the client _',
  'queues.resend': 'Resent the dead letters of _',
  'queues.purge': 'Purged the queue _',
  'plugins.load': 'Loaded the plug-in _',
  'plugins.remove': 'Removed the plug-in _',
  'tables.import': 'Imported the table _',
  'tables.edit': 'Edited the table _',
  'configuration.apply': 'Applied the configuration file',
  'configuration.applied': 'Put version _ of the configuration in force',
  'configuration.rollback': 'Rolled the configuration back to version _',
  'proxies.assemble': 'Changed the proxy _',
  'rotas.link': 'Made a link to the rota _',
  'recipients.link': 'Made a link for the recipient _',
  'recipients.choose': 'Subscribed _ to an offer',
  'recipients.drop': 'Unsubscribed _ from an offer',
  'recipients.import': 'Imported recipients from _',
  'templates.test': 'Sent a test message',
  'inbox.acknowledge': 'Acknowledged matches',
  'alarms.acknowledge': 'Acknowledged the alarm _',
  'alarms.shelve': 'Shelved the alarm _',
  'alarms.unshelve': 'Took the alarm _ off the shelf',
  'alarms.comment': 'Commented on the alarm _',
  'mutes.create': 'Made a mute',
  'mutes.delete': 'Ended the mute _',
  'deliveries.resend': 'Sent dead letters again',
  'deliveries.discard': 'Gave up dead letters',
  'shadow.start': 'Started a shadow run of _',
  'shadow.stop': 'Ended the shadow run',
};
const VERBS: Record<string, string> = { put: 'Saved', delete: 'Deleted' };
const NOUNS: Record<string, string> = { history: 'rule for the history of', types: 'type of', businesses: 'business' };
/** The first of these that an input has is the name of its thing. */
const NAMING = ['id', 'number', 'name', 'topic', 'version', 'path'];
const LONGEST_VALUE = 80;

const fieldsOf = ({ input }: AuditEntry): Record<string, Data> => (isRecord(input) ? input : {});
const namingOf = (entry: AuditEntry): string =>
  entry.call.startsWith('tokens.') ? 'name' : (NAMING.find((name) => name in fieldsOf(entry)) ?? '');

function valueInWords(value: Data | undefined): string {
  if (value === undefined || value === null || value === '') return 'none';
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (Array.isArray(value)) return value.map(valueInWords).join(isRecord(value[0]) ? '; ' : ', ') || 'none';
  if (!isRecord(value)) return String(value).replace(/\s+/g, ' ').trim();
  const pairs = Object.entries(value).map(([name, inner]) => `${name} ${valueInWords(inner)}`);
  return pairs.join(', ') || 'none';
}

function brief(value: Data | undefined): string {
  const text = valueInWords(value);
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
}

const nameOf = (entry: AuditEntry): string => (namingOf(entry) ? brief(fieldsOf(entry)[namingOf(entry)]) : '');

export function sentenceOf(entry: AuditEntry): string {
  const [kind = '', deed = ''] = entry.call.split('.');
  const noun = NOUNS[kind] ?? kind.replace(/s$/, '');
  const phrase = PHRASES[entry.call] ?? `${VERBS[deed] ?? `Used “${inWords(deed).toLowerCase()}” on`} the ${noun} _`;
  return phrase.replace('_', () => nameOf(entry)).trim();
}

/** The save that an entry replaced, if nothing else was done to that thing in between. `older` is newest first. */
export function saveBefore(entry: AuditEntry, older: AuditEntry[]): AuditEntry | undefined {
  // Of settings the log has only the names.
  if (!entry.call.endsWith('.put') || entry.call === 'settings.put' || !nameOf(entry)) return undefined;
  const thingOf = (each: AuditEntry): string => {
    const { business, source, [namingOf(each)]: name } = fieldsOf(each);
    return JSON.stringify([each.call.split('.')[0], business, source, name]);
  };
  const thing = thingOf(entry);
  const last = older.find((each) => thingOf(each) === thing && !/\.(?:pause|resume|link)$/.test(each.call));
  return last?.call === entry.call ? last : undefined;
}

export interface Change {
  name: string;
  before?: Data;
  after: Data;
}

/** What an entry set. With the save before it, only what differs from that. */
export function changesOf(entry: AuditEntry, earlier?: AuditEntry): Change[] {
  const old = earlier ? fieldsOf(earlier) : {};
  return Object.entries(fieldsOf(entry))
    .filter(([name]) => name !== namingOf(entry) && name !== 'ifRevision')
    .filter(
      ([name, after]) => !(name in old) || after === '(hidden)' || stringifyJson(old[name]!) !== stringifyJson(after),
    )
    .map(([name, after]) => ({ name: inWords(name), before: after === '(hidden)' ? undefined : old[name], after }));
}

export function changeInWords({ name, before, after }: Change): string {
  if (before === undefined) return `${name}: ${brief(after)}`;
  return brief(before) === brief(after) ? `${name}: edited` : `${name}: from ${brief(before)} to ${brief(after)}`;
}
