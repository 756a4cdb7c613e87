import "./reference.css";

import { useQuery } from "@tanstack/react-query";
import { FileJson, SearchX } from "lucide-react";
import { useState, type ReactNode } from "react";
import { send } from "styx-client/internal/http";

import { formatWord, plural } from "../../ui/format";
import { Input } from "../../ui/forms";
import { Card, Facts, Page } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { SERVER_URL } from "../../visit/context";
import { Endpoint } from "./Endpoint";
import { SchemasContext } from "./Fields";
import { byTag, operationsOf, type OpenApi } from "./operations";
import { Prose } from "./Prose";

const DOCUMENT_URL = `${SERVER_URL}/openapi.json`;

const BASICS = {
  Server: `\`${SERVER_URL}\``,
  Sessions: "Post a signed `SignIn` to `/v1/styx/sessions`, and send its `token` as `Authorization: Bearer`.",
  Paying:
    "A priced call is charged to credit. Failing that, it answers 402 with x402 offers: repeat it with a payment.",
  Values: 'Amounts are strings of millionths, so `"1000000"` is 1 USDC. Times are RFC 3339.',
  Errors: "Each is an RFC 9457 problem, with a stable `code` and a `detail` for a person.",
};

export default function ReferencePage(): ReactNode {
  const queryFn = async () => (await (await send(new Request(DOCUMENT_URL))).json()) as OpenApi;
  const api = useQuery({ queryKey: ["openapi"], queryFn, staleTime: Infinity });
  const link = (
    <a className="button" href={DOCUMENT_URL} target="_blank" rel="noreferrer">
      <FileJson aria-hidden /> openapi.json
    </a>
  );
  const basics = Object.entries(BASICS).map(([name, text]) => [name, <Prose text={text} />] as const);
  return (
    <Page
      title="API reference"
      lead={`Every route of this server${api.data ? `, version ${api.data.info.version}` : ""}.`}
      actions={link}
    >
      <div className="card api-basics">
        <Facts items={Object.fromEntries(basics)} />
      </div>
      <Loaded query={api}>{(api) => <Operations api={api} />}</Loaded>
    </Page>
  );
}

function Operations({ api }: { api: OpenApi }): ReactNode {
  const [search, setSearch] = useState("");
  const groups = byTag(operationsOf(api), search);
  const count = groups.flatMap(([, operations]) => operations).length;
  return (
    <SchemasContext value={api.components?.schemas ?? {}}>
      <Input
        label="Search"
        type="search"
        placeholder="A path, a method or a word, such as withdraw"
        hint={<span role="status">{plural(count, "operation")}</span>}
        value={search}
        onChange={setSearch}
      />
      {groups.map(([tag, operations]) => (
        <Card key={tag} title={formatWord(tag)}>
          <div>
            {operations.map((operation) => (
              <Endpoint key={`${operation.method} ${operation.path}`} operation={operation} />
            ))}
          </div>
        </Card>
      ))}
      {count === 0 && (
        <Empty icon={SearchX} title="No operation has all of those words">
          <button type="button" onClick={() => setSearch("")}>
            Show them all
          </button>
        </Empty>
      )}
    </SchemasContext>
  );
}
