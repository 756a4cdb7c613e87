import { useSyncExternalStore } from "react";

import { preference } from "./preferences";

export const theme = preference("theme", ["system", "light", "dark"]);

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function subscribe(listener: () => void): () => void {
  prefersDark.addEventListener("change", listener);
  return () => prefersDark.removeEventListener("change", listener);
}

/** The theme in force. By the time that an effect runs, the CSS variables are its own. */
export function useTheme(): "light" | "dark" {
  const [chosen, dark] = [theme.use(), useSyncExternalStore(subscribe, () => prefersDark.matches)];
  return chosen !== "system" ? chosen : dark ? "dark" : "light";
}
