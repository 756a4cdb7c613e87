import type { ReactNode } from "react";

import { Dialog } from "../../ui/Dialog";
import { Form } from "../../ui/forms";
import { toast } from "../../ui/toast";
import { useChanged } from "./queries";

interface Props {
  title: string;
  submit: string;
  /** Said once it is sent. */
  done: string;
  danger?: boolean;
  send: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** A form that changes something, and then closes. */
export function ActDialog({ title, submit, done, danger, send, onClose, children }: Props): ReactNode {
  const changed = useChanged();
  const action = async () => {
    await send();
    toast(done);
    onClose();
    changed();
  };
  return (
    <Dialog title={title} onClose={onClose}>
      <Form submit={submit} danger={danger} action={action} onCancel={onClose}>
        {children}
      </Form>
    </Dialog>
  );
}
