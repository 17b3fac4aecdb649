import { InputError, messageOf, quote, type Data } from '../../../sdk/internal.ts';
import type { Metric } from './payload.ts';
import { valueOf } from './values.ts';

export interface Reading {
  name: string;
  time: number | undefined;
  isHistorical: boolean;
  fields: Record<string, Data>;
}

function propertyOf({ properties }: Metric, key: string): Data | undefined {
  const carried = properties?.values[properties.keys.indexOf(key)];
  return carried && valueOf(carried);
}

/** The metrics of one edge node or device, as its birth has named them. Before its birth it is empty. */
export class Catalogue {
  private readonly names = new Map<string, string>();
  private readonly known = new Map<string, { datatype: number | undefined; unit: Data | undefined }>();

  get size(): number {
    return Math.max(this.known.size, this.names.size);
  }

  /** The members of a template's instance are metrics of their own, such as `Motor/Speed`. Each fault spares the others. */
  read(metrics: Metric[], isBirth: boolean): { readings: Reading[]; faults: string[]; isNew: boolean } {
    const result = { readings: [] as Reading[], faults: [] as string[], isNew: false };
    const visit = (metric: Metric, parent?: Omit<Reading, 'fields'>): void => {
      const { alias, templateValue: template } = metric;
      const name = metric.name ? (parent ? `${parent.name}/` : '') + metric.name : this.names.get(alias ?? '');
      try {
        if (name === undefined) throw new InputError('no birth has told its name');
        if (isBirth && alias !== undefined) this.names.set(alias, name);
        const time = Number(metric.timestamp) || parent?.time;
        const own = { name, time, isHistorical: Boolean(metric.isHistorical ?? parent?.isHistorical) };
        if (template)
          return template.isDefinition ? undefined : template.metrics.forEach((member) => visit(member, own));
        if (isBirth) this.known.set(name, { datatype: metric.datatype, unit: propertyOf(metric, 'engUnit') });
        const { datatype, unit } = this.known.get(name) ?? ((result.isNew = true), {});
        const quality = propertyOf(metric, 'Quality');
        const value = valueOf(metric, metric.datatype || datatype);
        result.readings.push({
          ...own,
          fields: { value, ...(unit !== undefined && { unit }), ...(quality !== undefined && { quality }) },
        });
      } catch (error) {
        result.isNew ||= !isBirth && name === undefined;
        result.faults.push(
          `The metric ${name === undefined ? `with the alias ${alias}` : quote(name)} is left out: ${messageOf(error)}.`,
        );
      }
    };
    for (const metric of metrics) visit(metric);
    return result;
  }
}
