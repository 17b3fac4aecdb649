import { useState, type ReactNode } from 'react';
import { signIn, useConnection } from '../connection/connection.ts';
import { Button, Field } from '../ui/controls.tsx';

export function SignIn(): ReactNode {
  const refusal = useConnection((connection) => connection.refusal);
  const [token, setToken] = useState('');
  return (
    <main className="sign-in">
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          signIn(token);
        }}
      >
        <img src="./icon.svg" alt="" />
        <h1>Sign in to Tocsin</h1>
        <p className="muted">
          Open the address that <code>tocsin serve</code> printed, or paste the contents of the file <code>token</code>{' '}
          in the broker’s data folder.
        </p>
        <Field label="Token" error={refusal}>
          {(control) => (
            <input
              {...control}
              type="password"
              autoFocus
              required
              value={token}
              onChange={({ target }) => setToken(target.value)}
            />
          )}
        </Field>
        <Button type="submit" look="primary">
          Sign in
        </Button>
      </form>
    </main>
  );
}
