"""mem0 in this process, with its Hugging Face embedder and its default store, Qdrant's local mode."""

import logging
import sys
import warnings
from importlib import import_module
from pathlib import Path

from scifact import TOP

USER = "bench"
DIMENSIONS = 384


def keyword_encoder(folder: Path) -> object:
    """The BM25 encoder that mem0 would make. All that it downloads is stop words, so it is given spaCy's."""
    words = import_module("spacy.lang.en.stop_words").STOP_WORDS
    (folder / "english.txt").write_text("\n".join(sorted(words)))
    encoder = import_module("fastembed").SparseTextEmbedding
    return encoder("Qdrant/bm25", cache_dir=str(folder), specific_model_path=str(folder))


class Mem0:
    def __init__(self, folder: Path, hybrid: bool) -> None:
        self.hybrid = hybrid
        warnings.filterwarnings("ignore", "Payload indexes have no effect")
        if not hybrid:
            # Importing them now fails, as it does after a plain `pip install mem0ai`.
            sys.modules.update(dict.fromkeys(("spacy", "fastembed")))  # type: ignore[arg-type]
            logging.getLogger("mem0").setLevel(logging.ERROR)
        model = {"model": "sentence-transformers/all-MiniLM-L6-v2", "embedding_dims": DIMENSIONS}
        store = {"path": str(folder / "qdrant"), "embedding_model_dims": DIMENSIONS}
        config = {
            "embedder": {"provider": "huggingface", "config": model},
            "vector_store": {"provider": "qdrant", "config": store},
            # It wants a language model, which `infer=False` never calls.
            "llm": {"provider": "openai", "config": {"api_key": "unused"}},
            "history_db_path": str(folder / "history.db"),
        }
        # By name, since the linters run without these packages.
        self.memory = import_module("mem0").Memory.from_config(config)
        if hybrid:
            self.memory.vector_store._bm25_encoder = keyword_encoder(folder)
        # Loads every model, before any clock starts.
        self.search("Is anything there yet?")

    def add(self, entries: dict[str, str]) -> None:
        # Its only batch is a list of messages, which it embeds and stores one by one.
        messages = [{"role": "user", "content": text} for text in entries.values()]
        added = self.memory.add(messages, user_id=USER, infer=False)["results"]
        self.doc_ids = {memory["id"]: doc_id for memory, doc_id in zip(added, entries, strict=True)}

    def search(self, query: str) -> list[str]:
        found = self.memory.search(query, filters={"user_id": USER}, top_k=TOP)["results"]
        return [self.doc_ids[memory["id"]] for memory in found]

    def close(self) -> None:
        client = self.memory.vector_store.client
        points, _ = client.scroll(self.memory.collection_name, limit=1, with_vectors=True)
        client.close()
        # mem0 goes on without keywords, and says nothing, if its encoder fails.
        if points and self.hybrid != ("bm25" in points[0].vector):
            raise SystemExit("mem0 did not search in the way that was asked for.")
