import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

import { curlOf, exampleOf } from "../../src/pages/reference/curl";
import { operationsOf } from "../../src/pages/reference/operations";
import { innerOf, resolve, typeName, type Schemas } from "../../src/pages/reference/schema";

const api = JSON.parse(readFileSync(new URL("../../../docs/openapi.json", import.meta.url), "utf8"));
const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });
const find = (route: string) => operationsOf(api).find(({ method, path }) => `${method} ${path}` === route)!;

const schemas: Schemas = {
  Id: { type: "string", description: "An id." },
  Named: { type: "object", required: ["id"], properties: { id: ref("Id") } },
  Tree: {
    allOf: [
      ref("Named"),
      { required: ["children"], properties: { children: { type: "array", items: ref("Tree") } } },
    ],
  },
  Loop: { allOf: [ref("Loop")] },
  Nest: { type: "array", items: ref("Nest") },
};

test("allOf joins its parts' fields", () => {
  const tree = resolve(ref("Tree"), schemas);
  expect([tree.name, Object.keys(tree.properties!), tree.required]).toEqual([
    "Tree",
    ["id", "children"],
    ["id", "children"],
  ]);
});

test("a choice with null is its other half, and the nearest description stands", () => {
  const shape = resolve({ oneOf: [{ ...ref("Id"), description: "Whose." }, { type: "null" }] }, schemas);
  expect([typeName(shape, schemas), shape.description]).toEqual(["Id (string) or null", "Whose."]);
});

test("schemas that hold themselves, or are missing, come to an end", () => {
  expect(["Loop", "Gone"].map((name) => typeName(resolve(ref(name), schemas), schemas))).toEqual([
    "Loop",
    "Gone",
  ]);
  expect(innerOf(resolve(ref("Nest"), schemas), schemas)).toBeNull();
  expect(typeName(resolve(ref("Nest"), schemas), schemas)).toMatch(/^Nest \(array of Nest/);
  expect(exampleOf(ref("Tree"), schemas)).toMatchObject({ id: "<id>", children: [{ id: "<id>" }] });
});

test("who may call comes from the security, the summary and a 402", () => {
  expect(find("GET /v1/styx/info")).toMatchObject({ session: "none", role: undefined, priced: false });
  expect(find("POST /v1/styx/credit")).toMatchObject({ session: "optional", priced: true });
  expect(find("POST /v1/styx/entries/batch")).toMatchObject({
    session: "needed",
    role: "golem only",
    priced: true,
  });
});

test("an example has what is required, quoted for a shell", () => {
  const curl = (route: string) => curlOf(find(route), "https://styx.example/o'k", api.components.schemas);
  expect(curl("DELETE /v1/styx/entries/{id}")).toContain(
    `curl -X DELETE 'https://styx.example/o'\\''k/v1/styx/entries/ID'`,
  );
  expect(curl("POST /v1/styx/credit")).toContain(`-d '{\n  "amount": "<amount>"\n}'`);
  expect(curl("POST /v1/styx/deltas")).toContain("--data-binary @FILE");
});
