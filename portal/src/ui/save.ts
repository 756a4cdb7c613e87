/** Long enough for the browser to have begun reading. */
const URL_LIFE_MS = 10_000;

/** Hands the browser a file to save. Its type is one that is never rendered, whatever it holds. */
export function saveFile(name: string, content: Blob): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content.slice(0, content.size, "application/octet-stream"));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), URL_LIFE_MS);
}
