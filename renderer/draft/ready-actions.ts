/** Actions that work as they are, for the things that people most often switch or page. */
import type { ActionMoment, Element } from '../../engine/language/index.ts';

export interface ReadyForm {
  title: string;
  /** What else it takes. */
  hint: string;
  actions: Element[];
}

function action(tag: string, on: ActionMoment, attributes: Element['attributes'], text: string): Element {
  return { tag, attributes: { ...attributes, ...(on !== 'match' && { on }) }, children: [], text };
}

const tasmota = (on: ActionMoment, text: string): Element =>
  action('publish', on, { topic: 'cmnd/{{ key }}/POWER' }, text);

function pagerDuty(on: ActionMoment, what: string, more = ''): Element {
  const body = `{
  "routing_key": "YOUR-INTEGRATION-KEY",
  "dedup_key": "{{ subscription }}/{{ key }}",
  "event_action": "${what}"${more}
}`;
  return action('call', on, { endpoint: 'pagerduty', path: '/v2/enqueue' }, body);
}

const INCIDENT = `,
  "payload": {
    "summary": "{{ title }}",
    "source": "{{ key | default: subscription }}",
    "severity": "{{ severity | replace: 'major', 'error' | replace: 'minor', 'warning' }}",
    "timestamp": "{{ time }}",
    "custom_details": {{ fields }}
  }`;

function alertmanager(on: ActionMoment, end: string): Element {
  const body = `[{
  "labels": {"alertname": "{{ subscription }}", "key": "{{ key }}", "severity": "{{ severity }}"},
  "annotations": {"summary": "{{ title }}"},
  "startsAt": "{{ time }}"${end}
}]`;
  return action('call', on, { endpoint: 'alertmanager', path: '/api/v2/alerts' }, body);
}

/** `life` is that of the `<notify>`'s alarm. A form leaves out what could never be done. */
export function readyForms(life: { ends: boolean; isAlarm: boolean; keyed: boolean }): ReadyForm[] {
  const { ends, isAlarm, keyed } = life;
  const last = ends ? 'cleared' : isAlarm ? 'acknowledged' : undefined;
  const switches = [tasmota('match', 'OFF'), ...(ends ? [tasmota('cleared', 'ON')] : [])];
  if (!keyed) for (const { attributes } of switches) attributes.topic = 'cmnd/tasmota/POWER';
  return [
    {
      title: 'Tasmota switch',
      hint: keyed ? "The key has to be the switch's MQTT topic." : "Put the switch's MQTT topic in place of tasmota.",
      actions: switches,
    },
    {
      title: 'PagerDuty',
      hint: 'Put your integration key in each body. The endpoint pagerduty is https://events.pagerduty.com.',
      actions: [
        pagerDuty('match', 'trigger', INCIDENT),
        ...(ends ? [pagerDuty('acknowledged', 'acknowledge')] : []),
        ...(last ? [pagerDuty(last, 'resolve')] : []),
      ],
    },
    {
      title: 'Alertmanager',
      hint: 'The endpoint alertmanager is its address, such as http://localhost:9093.',
      // An alert with no end is resolved after a few minutes, unless it is sent again.
      actions: last
        ? [
            alertmanager('match', ',\n  "endsAt": "2200-01-01T00:00:00Z"'),
            alertmanager(last, ',\n  "endsAt": "{{ time }}"'),
          ]
        : [alertmanager('match', '')],
    },
  ];
}
