import { Download } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { collect } from "styx-client/internal/market/buy";

import { Dialog } from "../../ui/Dialog";
import { useAction } from "../../ui/forms";
import { saveFile } from "../../ui/save";
import { Problem, Spinner } from "../../ui/states";
import { toast } from "../../ui/toast";
import { SERVER_URL, useDoor } from "../../visit/context";
import { useKeys } from "./queries";

interface Props {
  terms: Api["ListingTerms"];
  /** Gives a token for the artifact. */
  access: () => Promise<Api["Access"]>;
  className?: string;
}

/** Saves an artifact, if it is what `terms` promise. */
export function DownloadButton({ terms, access, className }: Props): ReactNode {
  const [{ visit }, keys, [seen, setSeen]] = [useDoor(), useKeys(), useState<Error | null>(null)];
  const { run, pending, error } = useAction(async () => {
    const granted = await access();
    const content = await collect(SERVER_URL, granted, terms, keys(), visit?.session.signal);
    saveFile(terms.file_name ?? granted.purchase.listing, content);
    toast("Saved. It has the SHA-256 that its listing gives.");
  });
  return (
    <>
      <button type="button" className={className} aria-disabled={pending} onClick={() => run()}>
        {pending ? <Spinner /> : <Download aria-hidden />} Download
      </button>
      {error && error !== seen && (
        <Dialog title="Nothing was saved" onClose={() => setSeen(error)}>
          <Problem error={error} />
        </Dialog>
      )}
    </>
  );
}
