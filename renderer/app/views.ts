import {
  Activity,
  BellRing,
  Blocks,
  Boxes,
  Compass,
  Gauge,
  PlugZap,
  Radar,
  Settings as Cog,
  Spline,
  Table2,
  Truck,
  Users,
  Waypoints,
  Workflow,
  type LucideIcon,
} from 'lucide-react';
import { lazy, type ComponentType } from 'react';
import { Alarms } from '../alarms/Alarms.tsx';
import { Cluster } from '../cluster/Cluster.tsx';
import { Composer } from '../composer/Composer.tsx';
import { Delivery } from '../delivery/Delivery.tsx';
import { Detection } from '../detection/Detection.tsx';
import { Inputs } from '../inputs/Inputs.tsx';
import { Network } from '../network/Network.tsx';
import { Overview } from '../overview/Overview.tsx';
import { People } from '../people/People.tsx';
import { Services } from '../services/Services.tsx';
import { Settings } from '../settings/Settings.tsx';
import { Sources } from '../sources/Sources.tsx';
import { Start } from '../start/Start.tsx';
import { Tables } from '../tables/Tables.tsx';
import { VIEW_NAMES, type ViewName } from '../navigation/view-names.ts';

const PARTS: Record<ViewName, { Icon: LucideIcon; View: ComponentType }> = {
  alarms: { Icon: BellRing, View: Alarms },
  overview: { Icon: Gauge, View: Overview },
  map: { Icon: Spline, View: lazy(() => import('../map/MapView.tsx')) },
  sources: { Icon: Activity, View: Sources },
  delivery: { Icon: Truck, View: Delivery },
  composer: { Icon: Workflow, View: Composer },
  detection: { Icon: Radar, View: Detection },
  tables: { Icon: Table2, View: Tables },
  people: { Icon: Users, View: People },
  services: { Icon: Blocks, View: Services },
  inputs: { Icon: PlugZap, View: Inputs },
  network: { Icon: Waypoints, View: Network },
  cluster: { Icon: Boxes, View: Cluster },
  settings: { Icon: Cog, View: Settings },
  start: { Icon: Compass, View: Start },
};

export const VIEWS = VIEW_NAMES.map((view) => ({ ...view, ...PARTS[view.name] }));
export type View = (typeof VIEWS)[number];
