// What this browser keeps between visits. Nothing here is secret.

import { useSyncExternalStore } from "react";

/** `localStorage`, for a browser that may forbid it or be full. */
export const store: Pick<Storage, "getItem" | "setItem" | "removeItem"> = {
  getItem: (name) => tolerantly(() => localStorage.getItem(name)),
  setItem: (name, value) => tolerantly(() => localStorage.setItem(name, value)),
  removeItem: (name) => tolerantly(() => localStorage.removeItem(name)),
};

function tolerantly<T>(work: () => T): T | null {
  try {
    return work();
  } catch {
    return null;
  }
}

export interface Preference<T> {
  use: () => T;
  set: (value: T) => void;
}

/** One of `values`, and the first by default. */
export function preference<T extends string>(name: string, values: readonly [T, ...T[]]): Preference<T> {
  const key = `styx/preferences/v1/${name}`;
  let current = values.find((value) => value === store.getItem(key)) ?? values[0];
  const listeners = new Set<() => void>();
  const subscribe = (listener: () => void) => {
    listeners.add(listener);
    return () => listeners.delete(listener);
  };
  return {
    use: function usePreference() {
      return useSyncExternalStore(subscribe, () => current);
    },
    set(value) {
      current = value;
      store.setItem(key, value);
      for (const listener of listeners) listener();
    },
  };
}
