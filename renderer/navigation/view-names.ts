/**
 * The views, in the order of the rail and of the desktop app's menu. `key` follows `g` to open one.
 * One that `resumes` opens as it was left.
 */
export const VIEW_NAMES = [
  { name: 'alarms', title: 'Alarms', group: 'watch', key: 'a', role: 'operator' },
  { name: 'overview', title: 'Overview', group: 'watch', key: 'o', role: 'operator' },
  { name: 'map', title: 'Map', group: 'watch', key: 'm', role: 'operator' },
  { name: 'sources', title: 'Sources', group: 'watch', key: 's', role: 'operator', resumes: true },
  { name: 'delivery', title: 'Delivery', group: 'watch', key: 'q', role: 'operator' },
  { name: 'composer', title: 'Composer', group: 'detect', key: 'c', role: 'analyst', resumes: true },
  { name: 'detection', title: 'Detection', group: 'detect', key: 'd', role: 'operator' },
  { name: 'tables', title: 'Tables', group: 'detect', key: 't', role: 'analyst' },
  { name: 'people', title: 'People', group: 'manage', key: 'p', role: 'operator' },
  { name: 'services', title: 'Services', group: 'manage', key: 'v', role: 'operator' },
  { name: 'inputs', title: 'Inputs', group: 'manage', key: 'i', role: 'admin' },
  { name: 'network', title: 'Network', group: 'manage', key: 'n', role: 'operator' },
  { name: 'cluster', title: 'Cluster', group: 'manage', key: 'l', role: 'operator' },
  { name: 'settings', title: 'Settings', group: 'manage', key: ',', role: 'admin' },
  { name: 'start', title: 'Start', group: 'help', key: 'h', role: 'operator' },
] as const;

export type ViewName = (typeof VIEW_NAMES)[number]['name'];
