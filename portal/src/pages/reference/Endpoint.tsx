import { use, type ReactNode } from "react";

import { Badge, type Tone } from "../../ui/states";
import { Snippet } from "../../ui/values";
import { SERVER_URL } from "../../visit/context";
import { curlOf } from "./curl";
import { Field, SchemasContext } from "./Fields";
import { Fold } from "./Fold";
import type { Content, Operation, Reply } from "./operations";
import { Prose } from "./Prose";

const TONES: Partial<Record<string, Tone>> = { GET: "info", POST: "good", PUT: "warn", DELETE: "bad" };

const SESSIONS = {
  needed: "Needs a session",
  optional: "Anyone, with or without a session",
  none: "Needs no session",
};

export function Endpoint({ operation }: { operation: Operation }): ReactNode {
  const summary = (
    <>
      <Badge tone={TONES[operation.method]}>{operation.method}</Badge> <code>{operation.path}</code>{" "}
      <span className="small muted">
        <Prose text={operation.summary} />
      </span>
    </>
  );
  return (
    <Fold className="api-endpoint" summary={summary}>
      <Particulars operation={operation} />
    </Fold>
  );
}

function Particulars({ operation }: { operation: Operation }): ReactNode {
  const { description, session, role, priced, parameters = [], requestBody, responses = {} } = operation;
  return (
    <div className="stack">
      <p className="row">
        <Badge>{SESSIONS[session]}</Badge>
        {role && <Badge tone="info">{role.charAt(0).toUpperCase() + role.slice(1)}</Badge>}
        {priced && <Badge tone="warn">Priced</Badge>}
      </p>
      {description && (
        <p>
          <Prose text={description} />
        </p>
      )}
      <Snippet text={curlOf(operation, SERVER_URL, use(SchemasContext))} what="the curl example" />
      {parameters.length > 0 && (
        <Part title="Parameters">
          {parameters.map((parameter) => (
            <Field key={`${parameter.in} ${parameter.name}`} {...parameter} place={parameter.in} />
          ))}
        </Part>
      )}
      {requestBody && (
        <Part title="Request" about={requestBody.description}>
          <Bodies content={requestBody.content} startsOpen />
        </Part>
      )}
      {Object.entries(responses).map(([status, reply]) => (
        <Response key={status} status={status} {...reply} />
      ))}
    </div>
  );
}

function Response({
  status,
  description,
  headers = {},
  content = {},
}: Reply & { status: string }): ReactNode {
  return (
    <Part title={status === "default" ? "Any other response" : `Response ${status}`} about={description}>
      {Object.entries(headers).map(([name, header]) => (
        <Field key={name} name={name} {...header} place="header" />
      ))}
      <Bodies content={content} startsOpen={status.startsWith("2")} />
    </Part>
  );
}

function Bodies({ content, startsOpen }: { content: Content; startsOpen: boolean }): ReactNode {
  return Object.entries(content).map(([type, { schema }]) => (
    <Field key={type} name={type} schema={schema} startsOpen={startsOpen} />
  ));
}

function Part({ title, about, children }: { title: string; about?: string; children: ReactNode }): ReactNode {
  return (
    <div className="stack tight">
      <div className="api-field">
        <h3>{title}</h3>
        <span className="small muted">
          <Prose text={about} />
        </span>
      </div>
      <ul className="api-fields">{children}</ul>
    </div>
  );
}
