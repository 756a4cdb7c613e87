// The parser's browser build looks named entities up in an element, and a worker has none. A rehearsal's text is
// thrown away, so any answer will do.

Object.assign(globalThis, { document: { createElement: () => ({ textContent: "?" }) } });
