// Takes an error apart, into what its provider says and what it only quotes.
import { unescapeJson } from "../../../shared/text/text.ts";

export interface Body {
  /** The values of fields such as `code` and `type`, in lower case. */
  codes: string[];
  /** The provider's own prose. */
  words: string;
}

/** Hosts cut bodies short, wrap them in prose and nest them in strings, so they are scanned and not parsed. */
const FIELD = /(["'])(\w{1,40})\1\s{0,9}:\s{0,9}(?:"((?:[^"\\]|\\.)*)"?|'((?:[^'\\]|\\.)*)'|(\d+))/g;
const CODE_FIELD = /^(_*type|status|reason|(error_?)?(code|type)|quotaId)$/i;
const PROSE_FIELD = /^((error_?)?(message|msg|description)|status_msg|details?|error|raw|explanation|title)$/i;
/** Validators send the part of the request that they rejected. */
const ECHO = /["'](input|request|body|messages|arguments|failed_generation)["']\s{0,9}:\s{0,9}[{[]|\binput_value=/;
const QUOTATION = /`[^`]*`|"[^"]*"|(?<![\p{L}\d])'[^']*'(?!\p{L})/gu;
/** A gateway may put the whole of the provider's error in quotes. */
const SENTENCE = /^.\p{Lu}\S* \S+ /u;
const DEEPEST = 3;

export function readBody(text: string, isQuoted: (words: string) => boolean, depth = 0): Body {
  const own = text.split(ECHO, 1)[0] ?? "";
  const body: Body = { codes: [], words: "" };
  const opens = own.search(/\{\s{0,9}["']/);
  const closes = own.lastIndexOf("}");
  const prose = opens < 0 ? own : `${own.slice(0, opens)} ${closes > opens ? own.slice(closes + 1) : ""}`;
  body.words = prose.replace(QUOTATION, (span) => (SENTENCE.test(span) && !isQuoted(span.slice(1, -1)) ? span : "x"));
  if (opens < 0 || depth === DEEPEST) return body;

  for (const [, , name = "", double, single, number] of own.slice(opens).matchAll(FIELD)) {
    const value = double === undefined ? (single ?? number ?? "") : unescapeJson(double);
    if (CODE_FIELD.test(name) || (name === "error" && !value.includes(" "))) body.codes.push(value.toLowerCase());
    else if (PROSE_FIELD.test(name)) {
      const inner = readBody(value, isQuoted, depth + 1);
      body.codes.push(...inner.codes);
      body.words += ` ${inner.words}`;
    }
  }
  return body;
}
