import { useState, type ReactNode } from "react";

import { TextArea } from "../../ui/forms";
import { ActDialog } from "./ActDialog";

interface Props {
  title: string;
  label: string;
  hint: string;
  submit: string;
  /** Said once it is sent. */
  done: string;
  initial?: string;
  optional?: boolean;
  danger?: boolean;
  send: (text: string) => Promise<unknown>;
  onClose: () => void;
  children?: ReactNode;
}

/** Asks for some words, and sends them: a review, an answer, an appeal, or an arbiter's reason. */
export function RemarkDialog(props: Props): ReactNode {
  const { label, hint, initial = "", optional, send, children, ...dialog } = props;
  const [text, setText] = useState(initial);
  return (
    <ActDialog {...dialog} send={() => send(text.trim())}>
      {children}
      <TextArea label={label} hint={hint} required={!optional} value={text} onChange={setText} />
    </ActDialog>
  );
}
