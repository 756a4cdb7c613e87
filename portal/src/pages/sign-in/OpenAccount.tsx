import { useState, type ReactNode } from "react";
import { recoveryCode } from "styx-client/internal/codes";
import { hasCode } from "styx-client/internal/errors";
import { makeRoot, openAccount, type NewRoot } from "styx-client/internal/unlock";

import { Form, Input } from "../../ui/forms";
import { Card, Page } from "../../ui/layout";
import { Notice } from "../../ui/states";
import { Snippet } from "../../ui/values";
import { useDoor, useVisit } from "../../visit/context";

/** The recovery code is shown before the account exists, so that none is ever opened under a root that is lost. */
export function OpenAccount(): ReactNode {
  const [{ session, memory }, [made, setMade]] = [useVisit(), useState<NewRoot | null>(null)];
  if (made) return <KeepCode made={made} />;
  return (
    <Page title="This key has no account here">
      <Card>
        <Form submit="Make my keys" action={async () => setMade(await makeRoot(session, memory))}>
          <p>
            You signed in as <code>{session.signer.address}</code>. If you expected your golems, this is the
            wrong key or the wrong server: lock the page, and try another.
          </p>
          <p>
            If you are new, open an account. It costs nothing. A wallet is asked to sign the same message
            twice, to see that it will give the same key tomorrow.
          </p>
        </Form>
      </Card>
    </Page>
  );
}

function KeepCode({ made }: { made: NewRoot }): ReactNode {
  const [{ enter }, visit] = [useDoor(), useVisit()];
  const [invitation, setInvitation] = useState<string | null>(null);
  const action = async () => {
    try {
      enter({ ...visit, account: await openAccount(visit.session, made, visit.memory, invitation?.trim()) });
    } catch (error) {
      if (hasCode(error, "not_invited")) setInvitation((typed) => typed ?? "");
      throw error;
    }
  };
  return (
    <Page
      title="Keep your recovery code"
      lead="It alone can bring back your backups, and anyone who has it can read them."
    >
      <Card>
        <Form submit="Open my account" action={action}>
          {!made.repeatable && (
            <Notice tone="warn" title="You will need this code each time">
              Your wallet does not sign the same way twice, so it cannot be your key. This code is the only
              one.
            </Notice>
          )}
          <Snippet text={recoveryCode(made.root)} what="the recovery code" />
          <label className="choice">
            <input type="checkbox" required />I have written it down somewhere safe
          </label>
          {invitation !== null && (
            <Input
              label="Invitation"
              hint="From this server's operator."
              required
              value={invitation}
              onChange={setInvitation}
            />
          )}
        </Form>
      </Card>
    </Page>
  );
}
