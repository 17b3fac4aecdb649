import { useState, type ReactNode } from 'react';
import { create } from 'zustand';
import { messageOf, type SignIn as Credentials } from '../../sdk/api/index.ts';
import { signIn, useConnection } from '../connection/connection.ts';
import { desktop } from '../connection/transports.ts';
import { Button, TextField } from '../ui/controls.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Callout } from '../ui/states.tsx';
import { Tabs } from '../ui/Tabs.tsx';

const WAYS = { password: 'Name and password', token: 'Token' };

function useCredentials(): [Credentials, ReactNode] {
  const [way, setWay] = useState<keyof typeof WAYS>('password');
  const [[name, setName], [password, setPassword], [token, setToken]] = [useState(''), useState(''), useState('')];
  const fields = (
    <>
      <div>
        <Tabs compact label="How to sign in" tabs={WAYS} chosen={way} onChoose={setWay} />
      </div>
      {way === 'token' ? (
        <TextField
          label="Token"
          hint="An account's token, or the contents of the file “token” in the broker's data folder."
          type="password"
          required
          value={token}
          onText={setToken}
        />
      ) : (
        <>
          <TextField label="Name" autoComplete="username" required value={name} onText={setName} />
          <TextField
            label="Password"
            type="password"
            autoComplete="current-password"
            required
            value={password}
            onText={setPassword}
          />
        </>
      )}
    </>
  );
  return [way === 'token' ? { token } : { name, password }, fields];
}

export function SignIn(): ReactNode {
  const { refusal: earlier, remote } = useConnection();
  const [refusal, setRefusal] = useState(earlier);
  const [credentials, fields] = useCredentials();
  return (
    <main className="sign-in">
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          signIn(credentials).catch((error: unknown) => setRefusal(messageOf(error)));
        }}
      >
        <img src="./icon.svg" alt="" />
        <h1>Sign in to {remote ?? 'Tocsin'}</h1>
        {!remote && (
          <p className="muted">
            With no account yet, open the address that <code>tocsin serve</code> printed.
          </p>
        )}
        {fields}
        {refusal && <Callout>{refusal}</Callout>}
        <Button type="submit" look="primary">
          Sign in
        </Button>
        {remote && <Button onClick={() => void desktop!.detach()}>Use this computer’s broker</Button>}
      </form>
    </main>
  );
}

export const useAttaching = create(() => false);

/** Only the desktop app has it. A browser goes to the other broker's address instead. */
export function AttachDialog(): ReactNode {
  const [address, setAddress] = useState(useConnection.getState().remote ?? '');
  const [credentials, fields] = useCredentials();
  const isPlain = /^(?!https:|(?:http:\/\/)?(?:localhost|127\.|\[::1\])).{4}/i.test(address.trim());
  return (
    <Dialog
      title="Attach to a remote broker"
      action="Attach"
      onSubmit={() => signIn(credentials, address)}
      onCancel={() => useAttaching.setState(false)}
    >
      <p className="muted">This window shows the other broker. The one on this computer goes on running.</p>
      <TextField
        label="Address"
        placeholder="https://tocsin.example.com"
        required
        value={address}
        onText={setAddress}
      />
      {fields}
      {isPlain && <Callout tone="wait">Without https, anyone on the way can read what you sign in with.</Callout>}
    </Dialog>
  );
}
