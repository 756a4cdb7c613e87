import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import { defineConfig } from "eslint/config";
import { readdirSync } from "node:fs";
import ts from "typescript-eslint";

const asMarkup = "Users' text stays text: build elements instead.";

/** The folders of `src`. Each imports only those to its right. */
const LAYERS = ["app", "pages", "visit", "opening", "ui", "browsing", "records"];
const WITHOUT_REACT = ["opening", "browsing", "records"];
const SECTIONS = readdirSync(`${import.meta.dirname}/src/pages`);
/** What a folder of `src/pages` may import of the others, besides `shared`. */
const BORROWS = { vault: ["knowledge"], market: ["sign-in"], lethe: ["sign-in"] };

function forbid(path, folders, packages = []) {
  const regex = [...folders.map((folder) => `^(\\.\\./)+${folder}/`), ...packages].join("|");
  const patterns = [{ regex, message: "Imports point one way: see eslint.config.js." }];
  return { files: [`${path}/**`], rules: { "no-restricted-imports": ["error", { patterns }] } };
}

export default defineConfig(
  { ignores: ["dist", "client/dist", "client/generated"] },
  {
    files: ["src/**/*.{ts,tsx}", "client/src/**/*.ts"],
    extends: [js.configs.recommended, ts.configs.strictTypeChecked],
    plugins: { "react-hooks": hooks },
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      "react-hooks/rules-of-hooks": "error",
      "react-hooks/exhaustive-deps": "error",
      "no-console": "error",
      "@typescript-eslint/explicit-module-boundary-types": "error",
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "no-restricted-syntax": [
        "error",
        { selector: "JSXAttribute[name.name='dangerouslySetInnerHTML']", message: asMarkup },
        { selector: "Identifier[name=/^(innerHTML|outerHTML|insertAdjacentHTML)$/]", message: asMarkup },
      ],
    },
  },
  forbid("client/src", ["src"], ["react"]),
  ...LAYERS.slice(1).map((layer, at) =>
    forbid(`src/${layer}`, LAYERS.slice(0, at + 1), WITHOUT_REACT.includes(layer) ? ["react"] : []),
  ),
  ...SECTIONS.map((section) => {
    const usable = [section, "shared", ...(BORROWS[section] ?? [])];
    return forbid(`src/pages/${section}`, ["app", ...SECTIONS.filter((other) => !usable.includes(other))]);
  }),
  {
    files: ["tests/**/*.ts", "*.js"],
    extends: [js.configs.recommended, ts.configs.recommended],
    languageOptions: { globals: { process: "readonly" } },
    rules: { "@typescript-eslint/no-explicit-any": "off" },
  },
);
