import { Ban } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";

import { useSession } from "../../../visit/context";
import { RemarkDialog } from "../../shared/RemarkDialog";

export function TakeDown({ listing }: { listing: Api["Listing"] }): ReactNode {
  const [{ http }, [isOpen, setOpen]] = [useSession(), useState(false)];
  const params = { path: { listing: listing.id } };
  return (
    <>
      <button type="button" className="danger" onClick={() => setOpen(true)}>
        <Ban aria-hidden /> Take down
      </button>
      {isOpen && (
        <RemarkDialog
          danger
          title="Take this listing down"
          label="Reason"
          hint="Anyone can read it."
          submit="Take it down"
          done="The listing is taken down."
          send={(reason) =>
            http.POST("/v1/styx/admin/listings/{listing}/takedown", { params, body: { reason } })
          }
          onClose={() => setOpen(false)}
        >
          <p>
            Nobody can buy or download it or its tiers any more, and what is in escrow for them is refunded.
            It counts against the seller, and cannot be undone.
          </p>
        </RemarkDialog>
      )}
    </>
  );
}
