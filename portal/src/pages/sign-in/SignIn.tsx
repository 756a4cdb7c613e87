import "./sign-in.css";

import { EyeOff, Timer, Wallet as WalletIcon, WifiOff } from "lucide-react";
import { useEffect, useState, type ReactNode } from "react";
import { parseSecret, readKeyFile } from "styx-client/internal/codes";
import { watchWallets, type Wallet } from "styx-client/internal/wallets";

import { Field, Form, Segments, useAction } from "../../ui/forms";
import { Card, Page } from "../../ui/layout";
import { Empty, Notice, Problem, Spinner } from "../../ui/states";
import { useDoor, useServerInfo } from "../../visit/context";
import { idleMinutes } from "../../visit/idle";
import { bySecret, byWallet } from "./enter";
import { SecretInput } from "./SecretInput";

type Custody = "wallet" | "key" | "file" | "code";

const CUSTODIES: [Custody, string][] = [
  ["wallet", "Wallet"],
  ["key", "Private key"],
  ["file", "Key file"],
  ["code", "Recovery code"],
];

export function SignIn(): ReactNode {
  const [{ reason }, info, minutes] = [useDoor(), useServerInfo(), idleMinutes.use()];
  const [custody, setCustody] = useState<Custody>("wallet");
  return (
    <div className="door">
      <Page
        title="Open your Vault"
        lead="What your agents know is sealed. It is opened here, in your browser."
      >
        {reason && <Notice tone="info">{reason}</Notice>}
        {info.error && <Problem error={info.error} retry={info.refetch} />}
        {isSecureContext ? (
          <Card>
            <Segments label="Sign in with" options={CUSTODIES} value={custody} onChange={setCustody} />
            {custody === "wallet" && <Wallets />}
            {custody === "key" && <Typed label="Private key" hint="64 hex digits, with or without 0x." />}
            {custody === "file" && <KeyFile />}
            {custody === "code" && (
              <Typed
                label="Recovery code"
                hint="It starts with styx1. It does all that your wallet does here, but move money."
              />
            )}
          </Card>
        ) : (
          <Notice tone="bad" title="This page did not come over HTTPS">
            Anyone on the way could have changed it, so it takes no key. Open it by HTTPS, or through a tunnel
            as localhost.
          </Notice>
        )}
        <ul className="promises muted small">
          <li>
            <EyeOff aria-hidden /> Your key stays in this tab&apos;s memory. The server never sees it.
          </li>
          <li>
            <Timer aria-hidden /> The page locks after {minutes} minutes without use, and when you leave it.
          </li>
          <li>
            <WifiOff aria-hidden /> It talks to this server alone. Use it only if you trust whoever runs that.
          </li>
        </ul>
      </Page>
    </div>
  );
}

function Wallets(): ReactNode {
  const { enter, lock } = useDoor();
  const [wallets, setWallets] = useState<Wallet[]>([]);
  useEffect(() => watchWallets(setWallets), []);
  const { run, pending, error } = useAction(async (wallet: Wallet) => enter(await byWallet(wallet, lock)));
  if (wallets.length === 0) {
    return (
      <Empty icon={WalletIcon} title="This browser has no wallet">
        <p>Install one, or sign in with a private key, a key file or your recovery code.</p>
      </Empty>
    );
  }
  return (
    <>
      {wallets.map((wallet) => (
        <button
          key={wallet.info.uuid}
          type="button"
          className="wallet"
          aria-disabled={pending}
          onClick={() => run(wallet)}
        >
          {/^data:image\//.test(wallet.info.icon) && (
            <img src={wallet.info.icon} alt="" width={24} height={24} />
          )}
          {wallet.info.name}
        </button>
      ))}
      {error && <Problem error={error} />}
      <p className="row small muted" role="status">
        {pending && <Spinner />}
        {pending
          ? "Answer in your wallet…"
          : "You sign twice: to sign in, and to unlock. Neither is a transaction."}
      </p>
    </>
  );
}

function Typed({ label, hint }: { label: string; hint: string }): ReactNode {
  const [{ enter }, [text, setText]] = [useDoor(), useState("")];
  return (
    <Form submit="Unlock" action={async () => enter(await bySecret(parseSecret(text)))}>
      <SecretInput label={label} hint={hint} value={text} onChange={setText} />
    </Form>
  );
}

function KeyFile(): ReactNode {
  const [{ enter }, [file, setFile]] = [useDoor(), useState<File | undefined>()];
  const action = async () => {
    if (file) enter(await bySecret(await readKeyFile(file)));
  };
  return (
    <Form submit="Unlock" action={action}>
      <Field
        label="Key file"
        hint="The owner.key that golem init made, or a file with your recovery code. It is read here, and not uploaded."
      >
        {(props) => (
          <input {...props} type="file" required onChange={(event) => setFile(event.target.files?.[0])} />
        )}
      </Field>
    </Form>
  );
}
