import { X } from "lucide-react";
import { useEffect, useId, useRef, type ReactNode } from "react";

interface Props {
  title: string;
  onClose: () => void;
  children: ReactNode;
}

/** A modal, open while it is rendered. The focus goes to its first field, and afterwards back to where it was. */
export function Dialog({ title, onClose, children }: Props): ReactNode {
  const [dialog, heading] = [useRef<HTMLDialogElement>(null), useId()];
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    dialog.current
      ?.querySelector<HTMLElement>("input:enabled:not([type=radio]), input:enabled:checked, textarea, select")
      ?.focus();
    return () => {
      (opener instanceof HTMLElement && opener.isConnected ? opener : document.querySelector("h1"))?.focus();
    };
  }, [dialog]);
  // Closing would not stop the work, and its outcome would be shown nowhere.
  const isBusy = () => Boolean(dialog.current?.querySelector("form[aria-busy=true]"));
  return (
    <dialog
      ref={dialog}
      aria-labelledby={heading}
      onClose={onClose}
      onKeyDown={(event) => {
        if (event.key === "Escape" && isBusy()) event.preventDefault();
      }}
      onCancel={(event) => {
        if (isBusy()) event.preventDefault();
      }}
    >
      <div className="stack">
        <div className="row spread">
          <h2 id={heading}>{title}</h2>
          <button
            type="button"
            className="quiet"
            aria-label="Close"
            onClick={() => {
              if (!isBusy()) onClose();
            }}
          >
            <X aria-hidden />
          </button>
        </div>
        {children}
      </div>
    </dialog>
  );
}
