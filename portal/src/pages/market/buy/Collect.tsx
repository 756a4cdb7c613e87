import type { ReactNode } from "react";

import { useSession } from "../../../app/context";
import type { Api } from "../../../styx/api";
import { body } from "../../../styx/http";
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
  const params = { path: { purchase: purchase.id } };
  const access = () =>
    body(http.POST("/v1/styx/marketplace/purchases/{purchase}/access", { params, body: {} }));
  return <DownloadButton className={className} terms={terms} access={access} />;
}
