import { ChevronLeft } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { sell } from "styx-client/internal/market/sell";
import { formatUsdc, parseUsdc } from "styx-client/internal/money";
import { Link, useLocation } from "wouter";

import { Choice } from "../../../ui/Choice";
import { Field, Form, Input, Select, TextArea } from "../../../ui/forms";
import { Card, Page } from "../../../ui/layout";
import { toast } from "../../../ui/toast";
import { useAccount, useSession } from "../../../visit/context";
import { useChanged } from "../../shared/queries";
import { DECAYS, listingPath } from "../names";
import { useStock } from "../queries";

/** The server's largest page. A tier can be added to one of that many newest listings. */
const MAX_PAGE = 200;
const BLANK = { title: "", preview: "", domain: "", tags: "", price: "", tierOf: "", tierName: "" };

const DECAY_OPTIONS = Object.entries(DECAYS).map(
  ([decay, { name, halves }]) =>
    [decay as Api["Decay"], halves ? `${name}: halves in ${halves}` : name] as const,
);

export function SellPage({ market }: { market: Api["MarketInfo"] }): ReactNode {
  const [session, account, changed, [, navigate]] = [useSession(), useAccount(), useChanged(), useLocation()];
  const [[file, setFile], [typed, setTyped]] = [useState<File | undefined>(), useState(BLANK)];
  const [decay, setDecay] = useState<Api["Decay"]>("fixed");
  const [delivery, setDelivery] = useState<Api["KeyDelivery"]>("escrowed");
  const mains = useStock(MAX_PAGE).data?.filter(({ state, tier_of }) => state === "listed" && !tier_of) ?? [];
  const field = (name: keyof typeof BLANK) => ({
    value: typed[name],
    onChange: (text: string) => setTyped((before) => ({ ...before, [name]: text })),
  });

  const action = async () => {
    if (!file) return;
    const listing = await sell(session, account, file, {
      title: typed.title.trim(),
      preview: typed.preview.trim(),
      domain: typed.domain.trim() || undefined,
      tags: [...new Set(typed.tags.split(",").map((tag) => tag.trim()))].filter(Boolean),
      base_price: parseUsdc(typed.price).toString(),
      decay,
      delivery,
      ...(typed.tierOf && { tier_of: typed.tierOf, tier_name: typed.tierName.trim() }),
    });
    toast(`It is for sale, at ${formatUsdc(listing.price)} USDC.`);
    changed();
    navigate(listingPath(listing.id));
  };
  return (
    <div className="stack market-form">
      <Link href="/market/selling" className="back">
        <ChevronLeft aria-hidden /> Selling
      </Link>
      <Page
        title="Sell a file"
        lead="It is encrypted here, in your browser. Listing is free, and what you write cannot be changed."
      >
        <Card>
          <Form submit="Put on sale" action={action}>
            <Field label="File" hint="Up to 256 MiB. Its name, size and SHA-256 are public.">
              {(props) => (
                <input
                  {...props}
                  type="file"
                  required
                  onChange={(event) => setFile(event.target.files?.[0])}
                />
              )}
            </Field>
            <Input label="Title" required maxLength={200} {...field("title")} />
            <TextArea
              label="Preview"
              hint="Public, and plain text. Buyers search it."
              {...field("preview")}
            />
            <div className="market-pair">
              <Input label="Domain" maxLength={64} {...field("domain")} />
              <Input label="Tags" hint="Up to 16, with commas between." {...field("tags")} />
              <Input
                label="Price in USDC"
                required
                inputMode="decimal"
                hint={`Your reputation scales it. Styx keeps ${market.commission_percent}% of each sale.`}
                {...field("price")}
              />
              <Select
                label="Decay"
                hint="The operator's regime sets its pace."
                options={DECAY_OPTIONS}
                value={decay}
                onChange={setDecay}
              />
              {mains.length > 0 && (
                <Select
                  label="A tier of"
                  hint="Such as a cheaper summary of another listing."
                  options={[["", "No other listing"], ...mains.map(({ id, title }) => [id, title] as const)]}
                  {...field("tierOf")}
                />
              )}
              {typed.tierOf && (
                <Input label="Name of the tier" required maxLength={64} {...field("tierName")} />
              )}
            </div>
            <fieldset className="stack tight">
              <legend>Delivery</legend>
              <Choice
                group="delivery"
                title="Escrowed"
                checked={delivery === "escrowed"}
                onChoose={() => setDelivery("escrowed")}
                note="The server holds this file's key, so it can read the file. Buyers get it at once, with any x402 client."
              />
              <Choice
                group="delivery"
                title="Direct"
                checked={delivery === "direct"}
                onChoose={() => setDelivery("direct")}
                note="The server never has the key. You, or a running golem, deliver it to each buyer within a day, or the sale is refunded."
              />
            </fieldset>
          </Form>
        </Card>
      </Page>
    </div>
  );
}
