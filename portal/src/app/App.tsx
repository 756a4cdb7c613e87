import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { useCallback, useLayoutEffect, useMemo, useRef, useState, type ReactNode } from "react";
import { hasCode } from "styx-client/internal/errors";
import { Router } from "wouter";

import { useTheme } from "../ui/theme";
import { DoorContext, type Visit } from "../visit/context";
import { useIdleLock } from "../visit/idle";
import { useFragmentPath, useFragmentSearch } from "./location";
import { Shell } from "./Shell";

const RETRIES = 2;

/** Each visit has a cache of its own, so that locking leaves nothing of it. */
function fresh(visit: Visit | null, reason: string | null, count: number) {
  const retry = (failures: number, error: Error) =>
    failures < RETRIES && hasCode(error, "unreachable", "unavailable");
  const cache = new QueryClient({ defaultOptions: { queries: { retry, networkMode: "always" } } });
  return { visit, reason, cache, count };
}

export function App(): ReactNode {
  const [state, setState] = useState(() => fresh(null, null, 0));
  const current = useRef(state);
  const replace = useCallback((visit: Visit | null, reason: string | null) => {
    const { visit: before, cache, count } = current.current;
    if (before?.session !== visit?.session) before?.session.close();
    cache.clear();
    current.current = fresh(visit, reason, count + 1);
    setState(current.current);
  }, []);
  const lock = useCallback((reason?: string) => replace(null, reason ?? null), [replace]);
  const door = useMemo(() => {
    const enter = (visit: Visit) => {
      if (visit.session.signal.aborted) return;
      visit.session.onLost = (why) => {
        if (!visit.session.signal.aborted) lock(`Your session ended. ${why.message}`);
      };
      replace(visit, null);
    };
    return { visit: state.visit, reason: state.reason, enter, lock };
  }, [state, replace, lock]);
  useIdleLock(lock, state.visit !== null);

  const theme = useTheme();
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);

  return (
    <QueryClientProvider key={state.count} client={state.cache}>
      <DoorContext value={door}>
        <Router hook={useFragmentPath} searchHook={useFragmentSearch} hrefs={(href) => `#${href}`}>
          <Shell />
        </Router>
      </DoorContext>
    </QueryClientProvider>
  );
}
