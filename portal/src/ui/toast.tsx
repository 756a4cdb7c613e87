import { useEffect, useState, type ReactNode } from "react";

const SHOWN_MS = 6_000;
const news = new EventTarget();

/** Says briefly that something was done. */
export function toast(message: string): void {
  news.dispatchEvent(new CustomEvent("toast", { detail: message }));
}

export function Toasts(): ReactNode {
  const [message, setMessage] = useState("");
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const show = (event: Event) => {
      setMessage((event as CustomEvent<string>).detail);
      clearTimeout(timer);
      timer = setTimeout(() => setMessage(""), SHOWN_MS);
    };
    news.addEventListener("toast", show);
    return () => news.removeEventListener("toast", show);
  }, []);
  return (
    <div className="toast" role="status">
      {message && <p>{message}</p>}
    </div>
  );
}
