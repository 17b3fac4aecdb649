import { useState, type ReactNode } from 'react';
import { useConnection } from '../connection/connection.ts';
import { useOrigin } from '../connection/origin.ts';
import { TextField } from '../ui/controls.tsx';
import { Card } from '../ui/Listing.tsx';
import { quoted } from '../ui/shell.ts';
import { InputPage, Snippet } from './parts.tsx';

export function OpenTelemetry(): ReactNode {
  const own = useConnection(({ token }) => token);
  const { origin } = useOrigin();
  const [[service, given], setForm] = useState(['checkout', '']);
  const variables = (token: string): string =>
    Object.entries({
      OTEL_SERVICE_NAME: service,
      OTEL_EXPORTER_OTLP_ENDPOINT: origin,
      OTEL_EXPORTER_OTLP_PROTOCOL: 'http/protobuf',
      OTEL_EXPORTER_OTLP_HEADERS: `Authorization=Bearer%20${token}`,
      OTEL_LOGS_EXPORTER: 'otlp',
      OTEL_METRICS_EXPORTER: 'otlp',
      OTEL_TRACES_EXPORTER: 'none',
    })
      .map(([name, value]) => `export ${name}=${quoted(value)}`)
      .join('\n');
  return (
    <InputPage topics={['otlp/#']} source="otlp:">
      <Card title="Take OpenTelemetry's logs and metrics">
        <div className="stack padded">
          <p className="muted">The HTTP port takes OTLP already. Start your program with these variables.</p>
          <div className="form-grid">
            <TextField
              label="Service"
              hint="Its logs are on otlp/logs/SERVICE."
              value={service}
              onText={(text) => setForm([text, given])}
            />
            <TextField
              {...{ label: 'Token', type: 'password', autoComplete: 'new-password', placeholder: 'Your own' }}
              hint="Best that of an account that may only publish on otlp/#."
              value={given}
              onText={(text) => setForm([service, text])}
            />
          </div>
          <Snippet
            title="For an SDK. The copy has the token in it"
            text={variables('••••••••')}
            copied={variables(given || own!)}
          />
        </div>
      </Card>
    </InputPage>
  );
}
