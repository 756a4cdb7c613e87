import { useState, type ReactNode } from "react";

import { Dialog } from "../../ui/Dialog";
import { Form, TextArea } from "../../ui/forms";
import { toast } from "../../ui/toast";
import { useChanged } from "./queries";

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

/** Asks for some words, and sends them: a review, an answer, or the reason for a ruling or a takedown. */
export function RemarkDialog(props: Props): ReactNode {
  const { title, label, hint, submit, done, initial = "", optional, danger, send, onClose, children } = props;
  const [[text, setText], changed] = [useState(initial), useChanged()];
  const action = async () => {
    await send(text.trim());
    toast(done);
    onClose();
    changed();
  };
  return (
    <Dialog title={title} onClose={onClose}>
      <Form submit={submit} danger={danger} action={action} onCancel={onClose}>
        {children}
        <TextArea label={label} hint={hint} required={!optional} value={text} onChange={setText} />
      </Form>
    </Dialog>
  );
}
