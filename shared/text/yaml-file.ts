// A YAML (or JSON) file that a person typed, read so that every problem can name its line.
import { readFileSync, statSync } from "node:fs";
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import { maskSecrets } from "./secrets.ts";
import { messageOf, oneLine } from "./text.ts";

const MAX_BYTES = 65_536;
const MAX_ALIASES = 100;

export type KeyPath = string[];

/** Something wrong at a key, worded so that the reader can fix it. */
export interface Fault {
  path: KeyPath;
  message: string;
}

export interface YamlFile {
  text: string;
  data: unknown;
  /** `file:line: key: message` */
  describe(fault: Fault): string;
}

function lineOf(root: unknown, path: KeyPath, lines: LineCounter): number {
  let node = root;
  let offset = 0;
  for (const key of path) {
    const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && `${item.key.value}` === key) : undefined;
    node = isSeq(node) ? node.items[Number(key)] : pair?.value;
    const marker = pair?.key ?? node;
    if (isNode(marker)) offset = marker.range?.[0] ?? offset;
  }
  return lines.linePos(offset).line;
}

/** Quotes the line, with any odd space made visible: pasted ones are a usual cause. */
function syntaxProblem(file: string, text: string, line: number, message: string): string {
  const written = text.split(/\r\n?|\n/)[line - 1]?.replace(/(?! )\p{Zs}/gu, "<non-breaking space>") ?? "";
  return `${file}:${line}: cannot parse "${oneLine(maskSecrets(written, []), 80)}": ${oneLine(message)}`;
}

/** Returns the file, or the one line that says why it cannot be read. */
export function readYaml(file: string): YamlFile | string {
  const lines = new LineCounter();
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile()) return `${file}: no such file`;
    if (stats.size > MAX_BYTES) return `${file}: larger than the limit of ${MAX_BYTES} bytes`;
    const text = readFileSync(file, "utf8");
    if (text.includes("\0")) return `${file}: not UTF-8 text; save it as UTF-8`;
    if (!text.trim()) return `${file}: the file is empty; restore it, or delete it`;
    const document = parseDocument(text.replace(/\r\n?/g, "\n"), { lineCounter: lines, prettyErrors: false });
    const [error] = document.errors;
    if (error) return syntaxProblem(file, text, lines.linePos(error.pos[0]).line, error.message);
    return {
      text,
      data: document.toJS({ maxAliasCount: MAX_ALIASES }),
      describe: ({ path, message }) =>
        oneLine(
          `${file}:${lineOf(document.contents, path, lines)}: ${path.join(".") || "top level"}: ${message}`,
          2000,
        ),
    };
  } catch (error) {
    const reason = messageOf(error);
    return `${file}: ${/alias count/.test(reason) ? `expands past the limit of ${MAX_ALIASES} aliases` : reason}`;
  }
}
