// Cutting text to a number of bytes. The cost depends on what is kept, never on what is dropped.

/** A secret that straddles a cut is still seen whole if it is no longer than this. */
const MARGIN_CHARS = 2048;
const GAP = "\n[…]\n";

export interface Clip {
  text: string;
  clipped: boolean;
  /** What is kept, with the text around each cut: the part to search for secrets. */
  surroundings: string;
}

/** Bytes on the wire, where a quote takes two and a control character six. */
export function wireBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** How many of these characters fit. */
function fitting(characters: string[], bytes: number): string[] {
  let left = bytes;
  const end = characters.findIndex((character) => {
    left -=
      character >= " " && character <= "~" && character !== '"' && character !== "\\" ? 1 : wireBytes(character) - 2;
    return left < 0;
  });
  return end < 0 ? characters : characters.slice(0, end);
}

/** Keeps the head and the tail. `parts` are read as if joined by newlines. */
export function clip(parts: string[], bytes: number): Clip {
  const reach = bytes + MARGIN_CHARS;
  const shorten = (text: string): string =>
    text.length > 2 * reach ? text.slice(0, reach) + GAP + text.slice(-reach) : text;
  const surroundings = shorten(parts.map(shorten).join("\n"));
  if (surroundings.length <= bytes && wireBytes(surroundings) - 2 <= bytes)
    return { text: surroundings, clipped: false, surroundings };
  const half = Math.max(0, Math.floor((bytes - wireBytes(GAP)) / 2));
  // One more than can fit is taken, so half a surrogate pair at the slice's edge is never kept.
  const head = fitting([...surroundings.slice(0, half + 1)], half);
  const tail = fitting([...surroundings.slice(-half - 1)].reverse(), half).reverse();
  return { text: head.join("") + GAP + tail.join(""), clipped: true, surroundings };
}
