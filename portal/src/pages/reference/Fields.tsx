// Schemas, as lists of fields.

import { createContext, Fragment, use, type ReactNode } from "react";

import { plural } from "../../ui/format";
import { Fold } from "./Fold";
import { Prose } from "./Prose";
import { innerOf, resolve, typeName, type Schema, type Schemas, type Shape } from "./schema";

export const SchemasContext = createContext<Schemas>({});

interface FieldProps {
  name: string;
  schema?: Schema;
  description?: string;
  required?: boolean;
  /** Where it goes, if not in a body. */
  place?: string;
  startsOpen?: boolean;
}

export function Field({
  name,
  schema = {},
  description,
  required,
  place,
  startsOpen,
}: FieldProps): ReactNode {
  const schemas = use(SchemasContext);
  const shape = resolve(schema, schemas);
  const [inner, about] = [innerOf(shape, schemas), description ?? shape.description];
  return (
    <li>
      <p className="api-field">
        <code>{name}</code>
        <span className="muted">{typeName(shape, schemas)}</span>
        {place && <span className="muted">in the {place}</span>}
        {required && <span className="api-required">required</span>}
      </p>
      {about && (
        <p>
          <Prose text={about} />
        </p>
      )}
      <Limits shape={shape} />
      {inner && (
        <Fold className="api-inner" summary={countOf(inner)} startsOpen={startsOpen}>
          <Members shape={inner} />
        </Fold>
      )}
    </li>
  );
}

function countOf({ oneOf, properties = {} }: Shape): string {
  const fields = Object.keys(properties).length;
  return [fields && plural(fields, "field"), oneOf && plural(oneOf.length, "choice")]
    .filter(Boolean)
    .join(" and ");
}

function Members({ shape: { properties = {}, required = [], oneOf = [] } }: { shape: Shape }): ReactNode {
  return (
    <ul className="api-fields">
      {Object.entries(properties).map(([name, schema]) => (
        <Field key={name} name={name} schema={schema} required={required.includes(name)} />
      ))}
      {oneOf.map((schema, at) => (
        <Field key={at} name={at === 0 ? "either" : "or"} schema={schema} startsOpen={!schema.$ref} />
      ))}
    </ul>
  );
}

function Limits({ shape }: { shape: Shape }): ReactNode {
  const limits = Object.entries({
    [shape.enum?.length === 1 ? "Always" : "One of"]: shape.enum,
    Default: [shape.default],
    // Every unsigned integer has a minimum of 0, which is no news.
    "At least": shape.minimum ? [shape.minimum] : [],
    "At most": [shape.maximum],
    Matches: [shape.pattern],
  });
  return limits.map(
    ([label, values = []]) =>
      values[0] != null && (
        <p key={label} className="muted">
          {label}{" "}
          {values.map((value, at) => (
            <Fragment key={at}>
              {at > 0 && ", "}
              <code>{typeof value === "string" ? value : JSON.stringify(value)}</code>
            </Fragment>
          ))}
        </p>
      ),
  );
}
