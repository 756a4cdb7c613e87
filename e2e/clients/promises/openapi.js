// What a client that was written against one OpenAPI document would miss in another.

const METHODS = ["get", "head", "post", "put", "patch", "delete"];
const FLOORS = ["minimum", "exclusiveMinimum", "minLength", "minItems"];
const CEILINGS = ["maximum", "exclusiveMaximum", "maxLength", "maxItems"];

function resolve(document, part) {
  if (!part?.$ref) return part;
  const steps = part.$ref.split("/").slice(1);
  return resolve(
    document,
    steps.reduce((parent, step) => parent[step], document),
  );
}

/** The plain schemas of which a value must suit one, with every `$ref`, `allOf`, `oneOf` and `anyOf` worked out. */
function variants(document, schema) {
  const { allOf = [], oneOf, anyOf, ...own } = resolve(document, schema);
  const factors = allOf.map((part) => variants(document, part));
  for (const choice of [oneOf, anyOf].filter(Boolean)) {
    factors.push(choice.flatMap((part) => variants(document, part)));
  }
  const join = (one, other) => ({
    ...one,
    ...other,
    properties: { ...one.properties, ...other.properties },
    required: [...(one.required ?? []), ...(other.required ?? [])],
  });
  return factors.reduce((all, next) => all.flatMap((one) => next.map((other) => join(one, other))), [own]);
}

/** All that some schemas allow between them. `words` and `types` are undefined where there is no limit. */
function shape(document, schemas) {
  const all = schemas.flatMap((schema) => variants(document, schema));
  const objects = all.filter((one) => one.properties);
  const strings = all.filter((one) => [one.type].flat().includes("string"));
  const parts = new Map();
  for (const { properties = {}, items, prefixItems = [], additionalProperties } of all) {
    const named = [...Object.entries(properties), ...prefixItems.entries()];
    for (const [name, part] of [...named, ["[]", items], ["*", additionalProperties]]) {
      if (typeof part === "object") parts.set(name, [...(parts.get(name) ?? []), part]);
    }
  }
  const bound = (name, pick, none) => [
    name,
    pick(...all.map((one) => (one.type === "null" ? -none : (one[name] ?? none)))),
  ];
  return {
    parts,
    types: all.every((one) => one.type) ? all.flatMap((one) => one.type) : undefined,
    words:
      strings.length > 0 && strings.every((one) => one.enum) ? strings.flatMap((one) => one.enum) : undefined,
    required:
      objects[0]?.required?.filter((name) => objects.every((one) => one.required?.includes(name))) ?? [],
    bounds: Object.fromEntries([
      ...FLOORS.map((name) => bound(name, Math.min, -Infinity)),
      ...CEILINGS.map((name) => bound(name, Math.max, Infinity)),
    ]),
  };
}

const lacking = (wanted = [], had = wanted) => [...new Set(wanted)].filter((one) => !had.includes(one));

/** A request may come to allow more, and a reply to promise more. A reply may have new words. */
function* compareSchemas(documents, isRequest, where, schemas, above = []) {
  const pair = JSON.stringify(schemas);
  if (above.includes(pair)) return;
  const [was, is] = documents.map((document, side) => shape(document, schemas[side]));
  const [narrow, wide] = isRequest ? [was, is] : [is, was];
  if (wide.types && (!narrow.types || lacking(narrow.types, wide.types).length > 0)) {
    yield `${where} was ${was.types ?? "anything"}, and is ${is.types ?? "anything"}`;
  }
  for (const word of lacking(was.words, is.words)) yield `${where} has lost the value ${word}`;
  for (const name of lacking(wide.required, narrow.required)) {
    yield `${where}.${name} ${isRequest ? "is now required" : "may now be absent"}`;
  }
  if (isRequest) {
    if (is.words && !was.words) yield `${where} now takes only ${is.words}`;
    const floors = FLOORS.filter((name) => is.bounds[name] > was.bounds[name]);
    const ceilings = CEILINGS.filter((name) => is.bounds[name] < was.bounds[name]);
    for (const name of [...floors, ...ceilings]) yield `${where} has a tighter ${name}`;
  }
  for (const [name, part] of was.parts) {
    if (!is.parts.has(name)) yield `${where}.${name} is gone`;
    else
      yield* compareSchemas(
        documents,
        isRequest,
        `${where}.${name}`,
        [part, is.parts.get(name)],
        [...above, pair],
      );
  }
}

/** What is sent, and what comes back, each as a map from a name to `{schema, required}`. */
function messages(document, item, method) {
  const operation = item[method];
  const parameters = [...(item.parameters ?? []), ...(operation.parameters ?? [])];
  const request = new Map();
  for (const parameter of parameters.map((one) => resolve(document, one))) {
    request.set(`${parameter.in} ${parameter.name}`, parameter);
  }
  const body = resolve(document, operation.requestBody);
  if (body) request.set("body", { required: body.required });
  for (const [type, media] of Object.entries(body?.content ?? {})) request.set(`body ${type}`, media);

  const reply = new Map();
  for (const [status, response] of Object.entries(operation.responses)) {
    const { content, headers } = resolve(document, response);
    reply.set(`reply ${status}`, {});
    for (const [name, part] of Object.entries({ ...content, ...headers })) {
      reply.set(`reply ${status} ${name}`, resolve(document, part));
    }
  }
  const security = operation.security ?? document.security ?? [];
  const callers = (security.length > 0 ? security : [{}]).map(
    (way) => Object.keys(way).join(" and ") || "nothing",
  );
  return { request, reply, callers };
}

function* compareRoutes(documents, route, was, is) {
  for (const side of ["request", "reply"]) {
    for (const [name, { schema }] of was[side]) {
      const [where, now] = [`${route}: ${name}`, is[side].get(name)];
      if (!now) yield `${where} is gone`;
      else yield* compareSchemas(documents, side === "request", where, [[schema ?? {}], [now.schema ?? {}]]);
    }
  }
  for (const [name, { required }] of is.request) {
    if (required && !was.request.get(name)?.required) yield `${route}: ${name} is now required`;
  }
  if (is.callers.includes("nothing")) return;
  for (const caller of lacking(was.callers, is.callers))
    yield `${route} no longer takes a caller with ${caller}`;
}

/** Each way in which a client of `frozen` could fail against `today`. */
export function breaksInApi(frozen, today) {
  return Object.entries(frozen.paths).flatMap(([path, item]) =>
    METHODS.filter((method) => item[method]).flatMap((method) => {
      const [route, now] = [`${method.toUpperCase()} ${path}`, today.paths[path]];
      if (!now?.[method]) return [`${route} is gone`];
      return [
        ...compareRoutes(
          [frozen, today],
          route,
          messages(frozen, item, method),
          messages(today, now, method),
        ),
      ];
    }),
  );
}
