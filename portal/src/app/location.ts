// The router's place, all of it in the URL's fragment. wouter's own hook would put the query where it is sent.

import { useSyncExternalStore } from "react";

function subscribe(listener: () => void): () => void {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

function navigate(to: string, options?: { replace?: boolean }): void {
  history[options?.replace ? "replaceState" : "pushState"](null, "", `#${to}`);
  dispatchEvent(new Event("hashchange"));
}

export function useFragmentPath(): [string, typeof navigate] {
  return [useSyncExternalStore(subscribe, () => `/${location.hash.replace(/^#?\/?|\?.*$/g, "")}`), navigate];
}

export function useFragmentSearch(): string {
  return useSyncExternalStore(subscribe, () => /\?(.*)/.exec(location.hash)?.[1] ?? "");
}
