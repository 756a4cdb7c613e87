import "./vault.css";

import { useState, type ReactNode } from "react";
import { useRoute, useSearch } from "wouter";

import { EntryPage } from "./EntryPage";
import { ListPage } from "./ListPage";

export default function VaultSection(): ReactNode {
  const [[isEntry, params], search] = [useRoute("/vault/:id"), useSearch()];
  const [filters, setFilters] = useState("");
  if (!isEntry && search !== filters) setFilters(search);
  const list = filters ? `/vault?${filters}` : "/vault";
  return isEntry ? <EntryPage key={params.id} id={params.id.toLowerCase()} list={list} /> : <ListPage />;
}
