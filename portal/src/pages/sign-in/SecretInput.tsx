import type { ReactNode } from "react";

import { Input } from "../../ui/forms";

interface Props {
  label: string;
  hint?: ReactNode;
  value: string;
  onChange: (value: string) => void;
}

/** Masked by its style. As a password, the browser would offer to save it and sync it. */
export function SecretInput(props: Props): ReactNode {
  return <Input {...props} className="mono secret" required data-1p-ignore data-lpignore="true" />;
}
