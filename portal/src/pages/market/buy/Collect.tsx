import type { ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { accessTo } from "styx-client/internal/market/buy";

import { useSession } from "../../../visit/context";
import { DownloadButton } from "../DownloadButton";

interface Props {
  purchase: Api["Purchase"];
  terms: Api["ListingTerms"];
  className: string;
}

/** Downloads what the owner has bought, with a new token each time. */
export function Collect({ purchase, terms, className }: Props): ReactNode {
  const { http } = useSession();
  if (purchase.state === "awaiting_key" || purchase.state === "refunded") return null;
  return <DownloadButton className={className} terms={terms} access={() => accessTo(http, purchase.id)} />;
}
