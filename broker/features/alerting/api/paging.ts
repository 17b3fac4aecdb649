/** What the lists of a business have in common. */
import { z } from 'zod';
import { limit } from '../../../../sdk/api/call-spec.ts';
import type { Page } from '../../../../sdk/api/index.ts';

export const inBusiness = z.strictObject({
  business: z.string().optional().describe("For an admin: whose. Without it, the caller's own"),
});

export const paged = inBusiness.extend({
  search: z.string().max(200).default('').describe('Only those that hold this text, in any case'),
  after: z.string().optional().describe('The `next` of the page before'),
  limit: limit(100, 1000),
});

export const pageOf = <Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> =>
  z.object({
    items: z.array(item),
    next: z.string().optional().describe('Absent at the end. A page that has it may still be short, or empty'),
    total: z.number().optional().describe('How many fit, on all pages. The inbox and the delivery log do not say'),
  });
