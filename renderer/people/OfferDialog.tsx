import type { ReactNode } from 'react';
import type { OfferInfo } from '../../broker/features/alerting/api/index.ts';
import { ConflictError, type Parameter, type Precondition } from '../../sdk/api/index.ts';
import { call, change, usePoll } from '../connection/calls.ts';
import { saveOrAsk } from '../ui/conflict.ts';
import { Dialog } from '../ui/Dialog.tsx';
import { SchemaForm, type Schema } from '../ui/SchemaForm.tsx';
import { confirm } from '../ui/confirm.ts';
import { Checkbox, TextField } from '../ui/controls.tsx';
import { useForm } from '../ui/use-form.ts';
import { inBusiness, useBusiness } from '../business/business.tsx';

const PARAMETER: Schema = {
  type: 'object',
  required: ['name'],
  properties: {
    name: { type: 'string' },
    label: { type: 'string' },
    type: { enum: ['text', 'number'], default: 'text' },
    default: { type: 'string', description: 'Without one, it must be given' },
    min: { type: 'number', title: 'Least' },
    max: { type: 'number', title: 'Most' },
    upperCase: { type: 'boolean', title: 'In capitals', default: false },
    choices: { type: 'array', items: { type: 'string' }, title: 'Only these texts' },
  },
};
const PARAMETERS: Schema = {
  properties: {
    parameters: {
      type: 'array',
      items: PARAMETER,
      description: 'What each recipient fills in, in the order of a texted SUB',
    },
  },
};

function withTypedDefault(parameter: Parameter): Parameter {
  const usual = parameter.default;
  return parameter.type === 'number' && usual !== undefined && Number.isFinite(Number(usual))
    ? { ...parameter, default: Number(usual) }
    : parameter;
}

interface Props {
  offer?: OfferInfo;
  onReload: (theirs: OfferInfo) => void;
  onClose: () => void;
}

export function OfferDialog({ offer, onReload, onClose }: Props): ReactNode {
  const templates = usePoll('templates.list', useBusiness(), Infinity).data?.items.map(({ name }) => name);
  const {
    title = '',
    description = '',
    text = '',
    when = '',
    oncePer = '',
    template = '',
    listed = true,
    open = false,
    parameters = [],
  } = offer ?? {};
  const { form, set, bind } = useForm({
    number: String(offer?.number ?? ''),
    title,
    description,
    text,
    when,
    oncePer,
    template,
    listed,
    open,
    parameters,
  });
  const opened = offer?.revision ?? null;
  const number = Number(form.number);
  async function send(ifRevision: Precondition): Promise<OfferInfo | undefined> {
    // An empty text may stand for a subscription that is hidden, so it is sent only if the user emptied it.
    const keepsText = form.text === text && (ifRevision === opened || !text);
    const input = {
      ...form,
      ...inBusiness(),
      number,
      text: keepsText ? undefined : form.text,
      parameters: form.parameters.map(withTypedDefault),
      ifRevision,
    };
    try {
      return await change('offers.put', input);
    } catch (error) {
      if (!(error instanceof ConflictError) || !error.message.includes('force')) throw error;
      const question = { title: 'End the choices that no longer fit?', text: error.message, action: 'End them' };
      return (await confirm(question)) ? change('offers.put', { ...input, force: true }) : undefined;
    }
  }
  async function save(): Promise<void> {
    const reload = async (): Promise<void> => onReload(await call('offers.get', { ...inBusiness(), number }));
    if (await saveOrAsk({ what: `the offer ${number}`, opened, send, reload })) onClose();
  }
  return (
    <Dialog
      wide
      title={offer ? `Edit offer ${offer.number}` : 'New offer'}
      action="Save"
      onSubmit={save}
      onCancel={onClose}
    >
      <div className="settings-form stack">
        <div className="form-grid">
          <TextField
            label="Number"
            hint="As in SUB 101."
            type="number"
            min={1}
            required
            disabled={offer !== undefined}
            {...bind('number')}
          />
          <TextField label="Title" required {...bind('title')} />
          <TextField label="Template" placeholder="Plain words" suggestions={templates} {...bind('template')} />
          <TextField wide label="Description" {...bind('description')} />
          <TextField
            wide
            label="Pattern"
            hint="A topic, shorthand or XML. Once saved, it opens in the composer. Leave it empty if other subscriptions send to this offer."
            placeholder="[by stock] quotes"
            className="mono"
            rows={text.includes('\n') ? 5 : 1}
            {...bind('text')}
          />
          <TextField
            wide
            label="Who gets a match"
            hint="A condition. param.NAME is what the recipient chose."
            placeholder="stock = param.stock AND abs(change) >= param.percent"
            className="mono"
            {...bind('when')}
          />
          <TextField
            label="At most once per"
            hint="A duration, or day."
            placeholder="No limit"
            suggestions={['day', '1h']}
            {...bind('oncePer')}
          />
          <Checkbox label="Recipients may choose it" on={form.listed} onChange={(on) => set({ listed: on })} />
          <Checkbox label="Anyone may text SUB for it" on={form.open} onChange={(on) => set({ open: on })} />
        </div>
        <SchemaForm
          schema={PARAMETERS}
          values={{ parameters: form.parameters }}
          onChange={(values) => set({ parameters: values.parameters as Parameter[] })}
        />
      </div>
    </Dialog>
  );
}
