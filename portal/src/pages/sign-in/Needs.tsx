import type { ReactNode } from "react";

import { useDoor } from "../../visit/context";
import { NoKeys } from "./NoKeys";
import { SignIn } from "./SignIn";

/** Asks for a session, and with `keys` for the account's keys too. */
export function Needs({ keys, children }: { keys?: boolean; children: ReactNode }): ReactNode {
  const { visit } = useDoor();
  if (!visit) return <SignIn />;
  return keys && visit.account instanceof Error ? <NoKeys obstacle={visit.account} /> : children;
}
