// Searching costs money, so only a submitted form asks, and the question is never in the page's URL.

import { SearchX } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { StyxError } from "styx-client/internal/errors";
import { searchOrder, type Question } from "styx-client/internal/lethe";
import { formatUsdc } from "styx-client/internal/money";

import { plural } from "../../../ui/format";
import { Form, Input, optionsOf, Select } from "../../../ui/forms";
import { Card, Facts } from "../../../ui/layout";
import { Empty, Notice } from "../../../ui/states";
import { Money } from "../../../ui/values";
import { useDoor, useServerInfo } from "../../../visit/context";
import { GuestPayDialog } from "../../shared/GuestPayDialog";
import { PayDialog } from "../../shared/PayDialog";
import { publicHttp } from "../../shared/queries";
import { DomainPicker } from "../DomainPicker";
import { Frame } from "../Frame";
import { NoVote, SignInLink } from "../labels";
import { REGIMES } from "../names";
import { useFound, type Found } from "./found";
import { HitCard } from "./HitCard";

const BLANK: Question = { q: "", domain: [], limit: 10 };
const LIMITS = ["5", "10", "20"].map((limit) => [limit, `Up to ${limit}`] as const);

export function SearchPage({ lethe }: { lethe: Api["LetheInfo"] }): ReactNode {
  const [{ visit }, info, { found }] = [useDoor(), useServerInfo().data, useFound()];
  const price = BigInt(lethe.query_price);
  let form = <Asking lethe={lethe} price={price} />;
  if (!visit && info?.payments === "free") {
    form = (
      <Notice tone="info">
        <p>
          <SignInLink /> to search. This server is free, so Lethe is for owners who have an account on it.
        </p>
      </Notice>
    );
  } else if (visit && !visit.session.wallet && price > 0n) {
    form = (
      <Notice tone="warn" title="Sign in with your wallet to search">
        A search pays other owners. A recovery code cannot, so that a leaked one cannot take your credit out.
      </Notice>
    );
  }
  const lead =
    price > 0n
      ? `A search costs ${formatUsdc(price)} USDC, even if it finds nothing. Most of that goes to those whose entries answer it.`
      : "Ask what other owners' golems have learned. It is free here.";
  return (
    <Frame title="Search Lethe" lead={lead}>
      {form}
      {found && <Results found={found} />}
    </Frame>
  );
}

function Asking({ lethe, price }: { lethe: Api["LetheInfo"]; price: bigint }): ReactNode {
  const [http, { found, keep }] = [useDoor().visit?.session.http, useFound()];
  const [[typed, setTyped], [isPaying, setPaying]] = [useState(found?.question ?? BLANK), useState(false)];
  const change = (part: Partial<Question>) => setTyped({ ...typed, ...part });
  const [question, close] = [{ ...typed, q: typed.q.trim() }, () => setPaying(false)];
  const onPaid = (answer: Api["LetheAnswer"]) => {
    keep({ question, ...answer });
    close();
  };
  const action = async () => {
    if (!/[\p{L}\p{N}]/u.test(question.q))
      throw new StyxError("invalid_request", "Write a word to search for.");
    if (price > 0n) setPaying(true);
    else onPaid(await searchOrder(http ?? publicHttp, question, price).request({ "Styx-Max-Charge": "0" }));
  };
  const facts = { Question: <bdi>{question.q}</bdi>, Domains: question.domain.join(", ") || "All" };
  return (
    <Card>
      <Form submit={price > 0n ? `Search for ${formatUsdc(price)} USDC` : "Search"} action={action}>
        <div className="lethe-search">
          <Input
            label="Question"
            type="search"
            placeholder="Such as: when do oracles go stale"
            required
            value={typed.q}
            onChange={(q) => change({ q })}
          />
          <Select<Api["Regime"] | "">
            label="Favour a market"
            options={[["", "None"], ...optionsOf(REGIMES)]}
            value={typed.regime ?? ""}
            onChange={(regime) => change({ regime: regime || undefined })}
          />
          <Select
            label="Results"
            options={LIMITS}
            value={String(typed.limit)}
            onChange={(limit) => change({ limit: Number(limit) })}
          />
        </div>
        <DomainPicker lethe={lethe} chosen={typed.domain} onChange={(domain) => change({ domain })} />
      </Form>
      {isPaying &&
        (http ? (
          <PayDialog
            title="Pay for this search"
            order={searchOrder(http, question, price)}
            onPaid={onPaid}
            onClose={close}
          >
            <Facts items={{ ...facts, Price: <Money amount={price} /> }} />
          </PayDialog>
        ) : (
          <GuestPayDialog
            title="Pay for this search"
            facts={facts}
            price={price}
            orderOf={(http, price) => searchOrder(http, question, price)}
            signIn={<SignInLink />}
            onPaid={onPaid}
            onClose={close}
          />
        ))}
    </Card>
  );
}

function Results({ found: { question, model, hits } }: { found: Found }): ReactNode {
  const { visit } = useDoor();
  return (
    <section className="stack" aria-label="Results">
      <div className="stack tight" role="status">
        <h2 className="written">
          {plural(hits.length, "result")} for “<bdi>{question.q}</bdi>”
        </h2>
        <p className="small muted">
          Found by {model ? "meaning and keyword" : "keyword alone"}. These are strangers&apos; words, so each
          has half the confidence that its author gave. They stay here until you {visit ? "lock" : "sign in"},
          reload or search again.
        </p>
      </div>
      {hits.length === 0 ? (
        <Card>
          <Empty icon={SearchX} title="Nothing in Lethe matches">
            <p>Try other words{question.domain.length > 0 && ", or more domains"}.</p>
          </Empty>
        </Card>
      ) : (
        <>
          <NoVote to="confirm or flag entries" />
          <ol className="stack lethe-list">
            {hits.map((hit) => (
              <HitCard key={hit.id} hit={hit} />
            ))}
          </ol>
        </>
      )}
    </section>
  );
}
