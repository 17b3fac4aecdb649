// The regression samples of a checkout of SigmaHQ's rules.
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson } from '../../engine/language/index.ts';
import { readYaml } from '../../formats/yaml/read.ts';

/** Each has its rule's id, its events as evtx_dump writes them, and how many of them must match. */
export function samplesIn(checkout) {
  const folder = join(checkout, 'regression_data');
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true }) : [];
  return names
    .filter((name) => name.endsWith('info.yml'))
    .flatMap((name) => {
      const [{ data }] = readYaml(readFileSync(join(folder, name), 'utf8'));
      return (data.regression_tests_info ?? []).map((test) => {
        const path = join(checkout, test.path.replace(/\.evtx$/, '.json'));
        const events = readFileSync(path, 'utf8')
          .split(/^(?=\{)/m)
          .map((text) => parseJson(text));
        return { path, rule: data.rule_metadata[0].id, events, least: test.match_count ?? 1 };
      });
    });
}

/** With the names that Sigma's specification gives the parts of a Windows event. */
export function flatten({ Event: { System, EventData, UserData = {} } }) {
  const header = Object.entries(System).flatMap(([name, value]) => [
    [name, value?.['#attributes'] ? (value['#text'] ?? null) : value],
    ...Object.entries(value?.['#attributes'] ?? {}).map(([attribute, text]) => [`${name}_${attribute}`, text]),
  ]);
  const body = [EventData, ...Object.values(UserData)].flatMap((part) => Object.entries(part ?? {}));
  return Object.fromEntries([...header, ...body.map(([name, value]) => [name.replaceAll(' ', ''), value])]);
}
