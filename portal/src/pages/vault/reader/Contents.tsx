// An entry's content, once all of it is proven.

import { useQueryClient } from "@tanstack/react-query";
import { FileDown } from "lucide-react";
import { useEffect, useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { hasCode } from "styx-client/internal/errors";

import { Opener } from "../../../opening/opener";
import { read, type Reading } from "../../../opening/read";
import type { Progress } from "../../../opening/sequel";
import { Card } from "../../../ui/layout";
import { Empty } from "../../../ui/states";
import { useAccount, useSession } from "../../../visit/context";
import { Failure } from "../../shared/Failure";
import { Opening } from "../../shared/notices";
import { Records } from "./Records";

type State = { progress: Progress } | { error: Error } | { opener: Opener; reading: Reading };

const STARTING: State = { progress: { task: "Downloading", percent: 0 } };

export function Contents({ entry: listed }: { entry: Api["VaultEntry"] }): ReactNode {
  const [session, account, cache] = [useSession(), useAccount(), useQueryClient()];
  // Extending or pinning changes the listing and not the bytes. A new object here opens them again.
  const [entry, reopen] = useState(listed);
  const [state, setState] = useState(STARTING);
  useEffect(() => {
    const opener = new Opener(session, account);
    let wanted = true;
    const show = (next: State) => {
      if (wanted) setState(next);
    };
    show(STARTING);
    read(session, opener, entry, (progress) => show({ progress })).then(
      (reading) => show({ opener, reading }),
      (error: unknown) => {
        show({ error: error as Error });
        opener.close();
        // The listing is out of date, and the page says more once it has the new one.
        if (hasCode(error, "expired", "not_found", "damaged"))
          void cache.invalidateQueries({ queryKey: ["vault"] });
      },
    );
    return () => {
      wanted = false;
      opener.close();
    };
  }, [session, account, cache, entry]);

  const retry = () => reopen({ ...listed });
  if ("error" in state) return <Failure error={state.error} retry={retry} />;
  if ("progress" in state) return <Opening {...state.progress} />;
  const { opener, reading } = state;
  if (reading.as === "file") return <FilePreview text={reading.text} />;
  return <Records opener={opener} type={entry.type} followed={reading} retry={retry} />;
}

function FilePreview({ text }: { text: string | null }): ReactNode {
  if (text === null) {
    return (
      <Card>
        <Empty icon={FileDown} title="There is no preview">
          <p>Only text of up to 1 MiB is shown here. Download decrypts the whole of it.</p>
        </Empty>
      </Card>
    );
  }
  return (
    <Card title="Content">
      {text ? (
        <pre className="verbatim" tabIndex={0} role="group" aria-label="The file's text">
          {text}
        </pre>
      ) : (
        <p className="muted">The file is empty.</p>
      )}
    </Card>
  );
}
