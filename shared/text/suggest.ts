// The likely fix for a mistyped name.
import { closest, distance } from "fastest-levenshtein";

export function nearest(typed: string, known: readonly string[]): string | undefined {
  const word = typed.trim().toLowerCase();
  const best = known.length > 0 ? closest(word, known) : undefined;
  return best && distance(word, best.toLowerCase()) <= Math.max(2, word.length / 3) ? best : undefined;
}

export function suggest(typed: string, known: readonly string[]): string {
  const best = nearest(typed, known);
  return best ? `did you mean ${best}?` : `use one of ${known.join(", ")}`;
}
