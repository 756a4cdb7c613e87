import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

const asMarkup = "Users' text stays text: build elements instead.";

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
  {
    files: ["client/src/**", "src/{browsing,records}/**"],
    rules: {
      "no-restricted-imports": [
        "error",
        { patterns: [{ regex: "react|/(ui|app|pages)/", message: "This code knows nothing of pages." }] },
      ],
    },
  },
  {
    files: ["tests/**/*.ts", "*.js"],
    extends: [js.configs.recommended, ts.configs.recommended],
    languageOptions: { globals: { process: "readonly" } },
    rules: { "@typescript-eslint/no-explicit-any": "off" },
  },
);
