/** Loaded when it is opened, since nothing else in the console needs Zod. */
import type { ComponentProps, ReactNode } from 'react';
import { toJSONSchema } from 'zod';
import { BusinessSettings } from '../../broker/features/alerting/api/index.ts';
import { SchemaForm } from '../ui/SchemaForm.tsx';

const schema = toJSONSchema(BusinessSettings, { io: 'input' });

export default function BusinessForm(props: Omit<ComponentProps<typeof SchemaForm>, 'schema'>): ReactNode {
  return <SchemaForm schema={schema} {...props} />;
}
