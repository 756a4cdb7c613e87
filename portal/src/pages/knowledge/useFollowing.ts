import { useQueryClient } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";

import { useAccount, useSession } from "../../visit/context";
import { Follower, STARTING, type Following } from "./follower";

/** Between looks at the Vault's list, each of which is one small request. */
export const POLL_MS = 5_000;

/** A golem's knowledge, kept current while the page is in sight. `reopen` fetches all of it again. */
export function useFollowing(golem: string): Following & { reopen: () => void } {
  const [session, account, cache] = [useSession(), useAccount(), useQueryClient()];
  const [following, setFollowing] = useState(STARTING);
  const current = useRef<Follower>(null);
  useEffect(() => {
    const follower = new Follower(session, account, golem, setFollowing);
    let isLooking = false;
    const look = async () => {
      isLooking = true;
      await follower.look();
      isLooking = false;
    };
    const poll = () => {
      if (!isLooking && !document.hidden) void look();
    };
    const timer = setInterval(poll, POLL_MS);
    document.addEventListener("visibilitychange", poll);
    current.current = follower;
    void look();
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", poll);
      follower.close();
    };
  }, [session, account, golem]);

  // A golem that has stored something has also spent, and may have died.
  const asOf = following.known?.asOf;
  useEffect(() => {
    if (asOf) void cache.invalidateQueries({ queryKey: ["golems"] });
  }, [cache, asOf]);
  return { ...following, reopen: () => void current.current?.look(true) };
}
