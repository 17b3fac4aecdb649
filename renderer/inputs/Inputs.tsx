import './inputs.css';
import type { ReactNode } from 'react';
import { TabbedView } from '../ui/TabbedView.tsx';
import { Kafka } from './Kafka.tsx';
import { OpenTelemetry } from './OpenTelemetry.tsx';
import { Prometheus } from './Prometheus.tsx';
import { Sparkplug } from './Sparkplug.tsx';
import { Syslog } from './Syslog.tsx';
import { Webhooks } from './Webhooks.tsx';

/** Each page sets one input up, beside what arrives through it. */
export function Inputs(): ReactNode {
  return (
    <TabbedView
      title="Inputs"
      pages={{
        syslog: ['Syslog', Syslog],
        webhooks: ['Webhooks', Webhooks],
        prometheus: ['Prometheus', Prometheus],
        opentelemetry: ['OpenTelemetry', OpenTelemetry],
        sparkplug: ['Sparkplug B', Sparkplug],
        kafka: ['Kafka', Kafka],
      }}
    />
  );
}
