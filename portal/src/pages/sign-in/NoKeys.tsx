// For someone who has signed in, and whose keys are not at hand.

import { useState, type ReactNode } from "react";
import { Account } from "styx-client/internal/account";
import { parseSecret } from "styx-client/internal/codes";
import { hasCode, StyxError } from "styx-client/internal/errors";

import { Form } from "../../ui/forms";
import { Card, Page } from "../../ui/layout";
import { Notice } from "../../ui/states";
import { useDoor, useVisit } from "../../visit/context";
import { OpenAccount } from "./OpenAccount";
import { SecretInput } from "./SecretInput";

export function NoKeys({ obstacle }: { obstacle: Error }): ReactNode {
  const [{ enter }, visit] = [useDoor(), useVisit()];
  const retry = async () =>
    enter({ ...visit, account: await visit.unlock().catch((error: unknown) => error as Error) });
  return (
    <div className="door">
      {hasCode(obstacle, "no_account") ? (
        <OpenAccount />
      ) : (
        <Page title="Your Vault is still locked" lead="You are signed in, but your keys are not at hand.">
          <Notice tone="bad">{obstacle.message}</Notice>
          <Card>
            {hasCode(obstacle, "wrong_key") && visit.session.wallet ? (
              <ByCode />
            ) : hasCode(obstacle, "rolled_back") ? (
              <Form
                danger
                submit="Forget it, and trust the server's"
                action={() => {
                  visit.memory.forget();
                  return retry();
                }}
              >
                <p>
                  If the server was restored from a copy, run <code>golem owner mend</code> and sign in again.
                  If you know that it was wiped, forget what this browser saw, and then check your golems.
                </p>
              </Form>
            ) : (
              <Form submit="Try again" action={retry} />
            )}
          </Card>
        </Page>
      )}
    </div>
  );
}

function ByCode(): ReactNode {
  const [{ enter }, visit, [text, setText]] = [useDoor(), useVisit(), useState("")];
  const action = async () => {
    const secret = parseSecret(text);
    if (secret.kind !== "root")
      throw new StyxError("invalid_key", "This is a private key. A recovery code starts with styx1.");
    visit.session.signal.addEventListener("abort", () => secret.root.fill(0));
    const unlock = () => Account.unlock(visit.session, secret.root, visit.memory);
    const account = await unlock().catch((error: unknown) => {
      if (hasCode(error, "rolled_back")) return error;
      throw error;
    });
    enter({ ...visit, account, unlock });
  };
  return (
    <Form submit="Unlock" action={action}>
      <SecretInput
        label="Recovery code"
        hint="You were shown it when the account was opened."
        value={text}
        onChange={setText}
      />
    </Form>
  );
}
