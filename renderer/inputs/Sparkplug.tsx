import { Cable } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useOrigin } from '../connection/origin.ts';
import { BridgeDialog } from '../network/BridgeDialog.tsx';
import { Button } from '../ui/controls.tsx';
import { Card } from '../ui/Listing.tsx';
import { InputPage, Snippet } from './parts.tsx';
import { ServiceForm, useService } from './ServiceForm.tsx';

const id = 'protocol.sparkplug';
const BRIDGED = { topics: 'spBv1.0/#', out: ['spBv1.0/+/NCMD/+'] };

export function Sparkplug(): ReactNode {
  const service = useService(id);
  const { origin, ports } = useOrigin();
  const [isBridging, setBridging] = useState(false);
  const isRunning = service?.state === 'running';
  return (
    <InputPage topics={['sparkplug/#']} source="sparkplug" idle={isRunning ? undefined : 'Start reading first.'}>
      <ServiceForm
        {...{ id, service, title: 'Read Sparkplug B', action: 'Start reading' }}
        text="Each metric becomes an event under its name, and so does each birth and death."
        labels={{ rebirth: 'Ask for rebirths' }}
      />
      {isRunning && (
        <Card title="Send to it">
          <div className="stack padded">
            {ports?.mqtt && (
              <Snippet
                title="The MQTT server for an edge node"
                text={`mqtt://${new URL(origin).hostname}:${ports.mqtt}`}
              />
            )}
            <div className="row">
              <span className="muted grow">Do your edge nodes have a broker already?</span>
              <Button icon={Cable} onClick={() => setBridging(true)}>
                Bridge it…
              </Button>
            </div>
          </div>
        </Card>
      )}
      {isBridging && <BridgeDialog preset={BRIDGED} onClose={() => setBridging(false)} />}
    </InputPage>
  );
}
