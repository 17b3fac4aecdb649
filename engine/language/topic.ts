export const MAX_TOPIC_LENGTH = 1024;
export const MAX_TOPIC_LEVELS = 64;

function shapeFault(text: string): string | undefined {
  if (text === '') return 'is empty. Give it a name, such as plant/temp';
  if (text.length > MAX_TOPIC_LENGTH) return `is longer than ${MAX_TOPIC_LENGTH} characters. Shorten it`;
  if (text.includes('\0')) return 'holds a NUL character. Remove it';
  if (text.split('/').length > MAX_TOPIC_LEVELS) return `has more than ${MAX_TOPIC_LEVELS} levels. Use fewer`;
  return undefined;
}

/** Why events cannot have this topic, as the rest of a sentence about it. */
export function topicFault(topic: string): string | undefined {
  return shapeFault(topic) ?? (/[+#]/.test(topic) ? 'holds + or #, which only a filter may. Remove it' : undefined);
}

/** Why this is no topic filter, as the rest of a sentence about it. */
export function topicFilterFault(filter: string): string | undefined {
  const fault = shapeFault(filter);
  if (fault) return fault;
  const levels = filter.split('/');
  if (levels.some((level) => level.length > 1 && /[+#]/.test(level))) {
    return 'has + or # inside a level. Each stands for whole levels, as in plant/+/temp or plant/#';
  }
  return levels.slice(0, -1).includes('#') ? 'has # before its last level. Use + for one level' : undefined;
}

/** As in MQTT: `a/#` also covers `a`, and a leading wildcard does not cover topics that start with `$`. */
export function topicMatches(filter: string, topic: string): boolean {
  return filter === topic || filterCovers(filter, topic);
}

/** Whether some topic passes both filters. */
export function filtersOverlap(a: string, b: string): boolean {
  if ((a.startsWith('$') && /^[+#]/.test(b)) || (b.startsWith('$') && /^[+#]/.test(a))) return false;
  const [these, those] = [a.split('/'), b.split('/')];
  for (let i = 0; i < Math.max(these.length, those.length); i++) {
    const [one, other] = [these[i], those[i]];
    if (one === '#' || other === '#') return true;
    if (one === undefined || other === undefined || (one !== other && one !== '+' && other !== '+')) return false;
  }
  return true;
}

/** Whether every topic that `narrow` lets through also passes `wide`. */
export function filterCovers(wide: string, narrow: string): boolean {
  if (narrow.startsWith('$') && /^[+#]/.test(wide)) return false;
  const wanted = wide.split('/');
  const given = narrow.split('/');
  for (const [index, level] of wanted.entries()) {
    if (level === '#') return true;
    const other = given[index];
    if (other === undefined || other === '#' || (level !== '+' && level !== other)) return false;
  }
  return wanted.length === given.length;
}
