import "./vault.css";

import { lazy, type ReactNode } from "react";
import { useRoute } from "wouter";

import { ListPage } from "./ListPage";

/** Apart, so that the list does not wait for the readers and their Markdown. */
const EntryPage = lazy(() => import("./EntryPage"));

export default function VaultSection(): ReactNode {
  const [isEntry, params] = useRoute("/vault/:id");
  return isEntry ? <EntryPage key={params.id} id={params.id.toLowerCase()} /> : <ListPage />;
}
