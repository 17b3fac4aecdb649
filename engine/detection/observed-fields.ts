import {
  isRecord,
  printPath,
  toData,
  type Data,
  type FieldInfo,
  type Path,
  type TocsinEvent,
} from '../contracts/index.ts';

const MAX_FIELDS = 200;
const MAX_DEPTH = 4;
const LONGEST_SAMPLE = 100;

function describe(name: string, value: Data): FieldInfo {
  if (Array.isArray(value)) return { name, type: 'list', sample: null };
  if (typeof value === 'string') return { name, type: 'text', sample: value.slice(0, LONGEST_SAMPLE) };
  return { name, type: value === null ? 'null' : typeof value === 'boolean' ? 'boolean' : 'number', sample: value };
}

/** Adds an event's headers and fields to `fields`, each named as a condition would name it. */
export function observeFields(event: TocsinEvent, fields: Map<string, FieldInfo>): void {
  const visit = (path: Path, value: Data): void => {
    if (isRecord(value)) {
      if (path.length < MAX_DEPTH) for (const [name, inner] of Object.entries(value)) visit([...path, name], inner);
      return;
    }
    const name = printPath(path);
    const known = fields.has(name);
    if (known ? value !== null : fields.size < MAX_FIELDS) fields.set(name, describe(name, value));
  };
  const { data, headers } = event;
  const own = event.form === 'match' && isRecord(data) ? { key: null, ...(data.fields as object) } : data;
  const names = [...Object.keys(headers), ...(isRecord(own) ? Object.keys(own) : own === null ? [] : ['value'])];
  for (const name of names.slice(0, MAX_FIELDS)) {
    visit([name], toData(event.field(name)));
  }
}
