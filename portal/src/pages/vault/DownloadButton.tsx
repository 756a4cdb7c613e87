import { Download } from "lucide-react";
import { useEffect, useRef, useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";

import { fileName } from "../../opening/names";
import { Opener } from "../../opening/opener";
import { useAction } from "../../ui/forms";
import { saveFile } from "../../ui/save";
import { Spinner } from "../../ui/states";
import { useAccount, useGolemName, useSession } from "../../visit/context";

interface Props {
  entry: Api["VaultEntry"];
  /** Called with `null` when a new attempt begins. */
  onFailure: (error: Error | null) => void;
}

/** Saves the content byte for byte, once all of it is proven. */
export function DownloadButton({ entry, onFailure }: Props): ReactNode {
  const [session, account, nameOf] = [useSession(), useAccount(), useGolemName()];
  const [opener, [percent, setPercent]] = [useRef<Opener>(null), useState(0)];
  useEffect(() => () => opener.current?.close(), [opener]);
  const { run, pending, error } = useAction(async () => {
    setPercent(0);
    opener.current?.close();
    opener.current = new Opener(session, account);
    const onProgress = (bytes: number) => setPercent(Math.floor((100 * bytes) / entry.size));
    // The worker stays until the page is left: some browsers drop a blob along with the worker that made it.
    const content = await opener.current.open("bytes", entry, { onProgress });
    saveFile(await fileName(entry, nameOf(entry.golem), content), content);
  });
  useEffect(() => onFailure(error), [error, onFailure]);
  return (
    <button type="button" aria-disabled={pending} onClick={() => run()}>
      {pending ? <Spinner /> : <Download aria-hidden />}
      {pending ? <span className="figure">Decrypting {percent}%</span> : "Download"}
    </button>
  );
}
