import { CORE_TAGS, type Manifest, type Provided, type ServiceKind, type Vocabulary } from '../../../sdk/internal.ts';

export interface Registered {
  id: string;
  manifest: Manifest;
  running: boolean;
}

/** The kernel's words, and those that the registered services bring. */
export function vocabularyOf(services: Registered[]): Vocabulary {
  const provided = ({ id, running }: Registered): Provided => ({ service: id, stopped: !running });
  const ofKind = (kind: ServiceKind): Registered[] => services.filter(({ manifest }) => manifest.kind === kind);
  const named = (service: Registered): Provided & { name: string } => ({
    name: service.manifest.name,
    ...provided(service),
  });
  return {
    tags: [
      ...CORE_TAGS,
      ...services.flatMap((each) => (each.manifest.tags ?? []).map((tag) => ({ ...tag, ...provided(each) }))),
    ],
    eventAttributes: services.flatMap((each) =>
      (each.manifest.eventAttributes ?? []).map((spec) => ({ ...spec, ...provided(each) })),
    ),
    modes: ofKind('notifier').map((each) => ({
      ...named(each),
      summary: each.manifest.summary,
      durable: each.manifest.mode?.durable ?? false,
    })),
    filters: ofKind('filter').map(named),
    detectors: ofKind('detector').map(named),
    recipients: ofKind('channel').map(named),
  };
}
