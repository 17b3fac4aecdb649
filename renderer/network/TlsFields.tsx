import type { ReactNode } from 'react';
import { TextField } from '../ui/controls.tsx';

export const NO_TLS = { ca: '', cert: '', key: '' };

type Bound = Pick<Parameters<typeof TextField>[0], 'value' | 'onText'>;

/** Shown once the address is one that uses TLS. */
export function TlsFields({ url, bind }: { url: string; bind: (name: keyof typeof NO_TLS) => Bound }): ReactNode {
  if (!/^\s*(?:mqtts|wss|tls):/i.test(url)) return null;
  return (
    <>
      <TextField
        wide
        label="Certificates to trust"
        hint="For a private authority. Each of these three is a PEM file on this broker's computer."
        {...bind('ca')}
      />
      <TextField label="Client certificate" hint="If it asks for one." {...bind('cert')} />
      <TextField label="Client key" {...bind('key')} />
    </>
  );
}
