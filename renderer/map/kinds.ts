import {
  Antenna,
  BellOff,
  Blocks,
  Box,
  Building2,
  CalendarClock,
  FileText,
  Globe,
  Hash,
  MonitorDown,
  Radar,
  Send,
  Table2,
  Tag,
  User,
  Users,
  Webhook,
  Zap,
  type LucideIcon,
} from 'lucide-react';
import type { MapNode } from '../../broker/features/map/api.ts';
import { plural } from '../../engine/language/index.ts';
import { manyOf } from '../dependants/dependants.ts';
import { hrefOf } from '../navigation/route.ts';
import type { Tone } from '../ui/controls.tsx';

type Look = [Icon: LucideIcon, tone: Tone, home?: (name: string) => string];

/** For each kind of node, how it is drawn and where it is looked after. */
const LOOKS: Record<string, Look> = {
  source: [Antenna, 'event', (source) => hrefOf('sources', { source })],
  hook: [Webhook, 'event', () => hrefOf('inputs', 'webhooks')],
  topic: [Hash, 'event', (topic) => hrefOf('sources', { topic })],
  table: [Table2, 'plain', (name) => hrefOf('tables', name)],
  service: [Blocks, 'plain', (id) => hrefOf('services', id)],
  subscription: [Radar, 'accent', (id) => hrefOf('detection', id)],
  client: [MonitorDown, 'event', (search) => hrefOf('delivery', { search })],
  action: [Zap, 'operator', () => hrefOf('alarms', 'actions')],
  endpoint: [Globe, 'operator', () => hrefOf('alarms', 'actions')],
  mute: [BellOff, 'plain', () => hrefOf('alarms', 'mutes')],
  template: [FileText, 'plain', (name) => hrefOf('people', 'templates', name)],
  business: [Building2, 'good', (business) => hrefOf('map', { business })],
  offer: [Tag, 'good', (open) => hrefOf('people', 'offers', { open })],
  group: [Users, 'good', (name) => hrefOf('people', 'recipients', 'group', name)],
  rota: [CalendarClock, 'good', (open) => hrefOf('people', 'rotas', { open })],
  recipient: [User, 'good', (id) => hrefOf('people', 'recipients', { search: id, open: id })],
  channel: [Send, 'good', (name) => hrefOf('services', `channel.${name}`)],
};

export const lookOf = (kind: string): Look => LOOKS[kind] ?? [Box, 'plain'];

export const titleOf = ({ kind, name, folded }: MapNode): string =>
  folded ? plural(folded, `more ${kind}`, `more ${manyOf(kind)}`) : kind === 'action' ? `Action of ${name}` : name;
