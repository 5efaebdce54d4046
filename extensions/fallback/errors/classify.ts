// What a provider's error means. Statuses lie, so words are read first and the status only settles the rest.
import { ERROR_CHARS } from "../../../shared/text/text.ts";

/** What to do about each kind. `retry`: worth one more try in place. `heals`: passes without a person's help. */
export const KINDS = {
  rate_limit: { failOver: true, retry: false, heals: true },
  quota: { failOver: true, retry: false, heals: true },
  overloaded: { failOver: true, retry: false, heals: true },
  silence: { failOver: true, retry: false, heals: true },
  configured: { failOver: true, retry: false, heals: true },
  server: { failOver: true, retry: true, heals: true },
  network: { failOver: true, retry: true, heals: true },
  billing: { failOver: true, retry: false, heals: false },
  auth: { failOver: true, retry: false, heals: false },
  model_missing: { failOver: true, retry: false, heals: false },
  context_overflow: { failOver: false, retry: false, heals: false },
  bad_request: { failOver: false, retry: false, heals: false },
  content_policy: { failOver: false, retry: false, heals: false },
  aborted: { failOver: false, retry: false, heals: false },
} as const;
export type Kind = keyof typeof KINDS;

export const SILENCE = "evenkeel: the stream was silent";

interface Rule {
  kind: Kind;
  words: RegExp;
  /** For words that a rejected request could just as well be quoting from the conversation. */
  when?: (status: number | undefined) => boolean;
}

const notRejected = (status: number | undefined): boolean => status !== 400 && status !== 422;
const aboutTheRequest = (status: number | undefined): boolean => ![401, 402, 404, 429].includes(status ?? 0);
const noResponse = (status: number | undefined): boolean => status === undefined;

/** The first match wins. Text is lower-cased, with spaces for underscores and without URLs. */
const RULES: Rule[] = [
  { kind: "silence", words: new RegExp(`^${SILENCE}`) },
  {
    kind: "aborted",
    words: /^(the |this )?(request|operation) (was )?(aborted|cancell?ed)( by (the )?user)?\.?$/,
    when: noResponse,
  },
  // A gateway's page, such as Cloudflare's challenge, says nothing about the key.
  { kind: "server", words: /<!doctype html|<html|just a moment|cloudflare/, when: (status) => status === 403 },

  {
    kind: "auth",
    words:
      /(organization|account)( \w+){0,3} (disabled|deactivated|suspended|restricted|flagged|terminated|verified)(?!.*(balance|billing))/,
  },

  {
    kind: "content_policy",
    words: /content ?(filter|policy|management|moderation|exists risk)|responsibleai|usage polic/,
    when: aboutTheRequest,
  },
  {
    kind: "content_policy",
    words: /safety (system|filter|reasons|check|settings)|prohibited content|invalid prompt|\bflagged\b/,
    when: aboutTheRequest,
  },
  {
    kind: "content_policy",
    words: /(inappropriate|sensitive|unsafe) content|data ?inspection ?failed|guardrail|high risk|敏感|不安全/,
    when: aboutTheRequest,
  },
  {
    kind: "content_policy",
    words: /\brefus(al|ed to (complete|respond))|(reason:?|with:|due to) (safety|recitation|sensitive)/,
    when: aboutTheRequest,
  },

  // One request larger than a whole minute's allowance: waiting never helps (OpenAI, Groq).
  { kind: "context_overflow", words: /request too large for/ },
  // An allowance by the day or longer, even where it is called a rate limit or counts tokens (Bedrock, OpenRouter).
  {
    kind: "quota",
    words: /(tokens|requests|models)[ -]?per[ -]?(day|week|month)|\b[tr]pd\b|(daily|weekly) (\w+ ){0,2}(limit|quota)/,
  },
  // Google says "quota" and "billing" of a limit that clears within the minute.
  {
    kind: "rate_limit",
    words: /per ?min(ute)?|rate limit reached|\b[tr]pm\b|too many tokens, please wait/,
    when: notRejected,
  },

  {
    kind: "billing",
    words:
      /insufficient (\w+ ){0,2}(quota|credits?|balance|funds)|(credit|account) balance|balance is (too low|\w*sufficient)/,
  },
  {
    kind: "billing",
    words: /(out of|no|more|available|enough|purchase|prepayment) (\w+ )?(credits|funds)|payment (required|method)/,
  },
  {
    kind: "billing",
    words: /spend(ing)? (limit|cap)|budget (has been )?exceeded|exceeded ?budget|out of (budget|extra usage)/,
  },
  {
    kind: "billing",
    words: /billing (hard limit|not active|error|account|is|to be)|arrear|overdue|recharge|余额不足|欠费/,
  },
  { kind: "billing", words: /^(?!.*quota)/s, when: (status) => status === 402 },

  {
    kind: "context_overflow",
    words:
      /context (length|window|size|limit)|long context|(prompt|input|message|request)s? (is |are |was )?too (long|large)/,
  },
  {
    kind: "context_overflow",
    words: /(maximum|max) (allowed )?(prompt|input) (length|tokens)|(prompt|input) token count|exceeds max length/,
  },
  {
    kind: "context_overflow",
    words: /reduce the length|range of input length|model token limit|(payload|entity) too large|body exceeds|超长/,
  },
  {
    kind: "context_overflow",
    words: /too many (input )?tokens|token limit exceeded/,
    when: (status) => status !== 429,
  },

  // These quote the conversation, which may hold any of the words below.
  {
    kind: "bad_request",
    words: /invalid schema|\b(messages|tools|contents|input)[.[]\d|roles must alternate|failed to deserialize/,
  },

  {
    kind: "overloaded",
    words:
      /overloaded|(no|at|over) capacity|capacity (exhausted|exceeded)|high (demand|load)|server\w* (\w+ ){0,2}busy/,
    when: notRejected,
  },
  {
    kind: "quota",
    words: /usage ?limit|quota|allowance|(hit|reached) your (\w+ ){0,2}limit|limit will reset|cooling down|上限|限额/,
  },
  {
    kind: "rate_limit",
    words: /rate ?limit|too many (\w+ )?requests|throttl|resource ?(has been )?exhausted|concurren\w+ (\w+ )?limit/,
  },

  {
    kind: "auth",
    words:
      /(invalid|incorrect|missing|expired|revoked|no|bad) (\S+ )?(api[ -]?key|x-api-key|credentials?|bearer token)/,
  },
  {
    kind: "auth",
    words:
      /(api[ -]?key|credentials?|(oauth|access|refresh|security|session) token)( \w+){0,5} (invalid|not valid|expired|revoked|leaked|authorized)/,
  },
  {
    kind: "auth",
    words:
      /authenticat\w+ (error|failed|fails)|unauthori[sz]ed|unauthenticated|invalid grant|(permission|access) ?denied/,
  },
  {
    kind: "auth",
    words: /(location|country|region).{0,30}not supported|refresh failed/,
  },

  {
    kind: "model_missing",
    words:
      /model ?not ?(found|supported|available|exist)|(unknown|invalid|unsupported|no such) model\b|not a valid model/,
  },
  {
    kind: "model_missing",
    words:
      /\bmodels?[ :/]+(\S+ )?(was |is |has been |does )?(not (found|exist|supported|available)|deprecated|decommissioned|retired|no longer)/,
  },
  {
    kind: "model_missing",
    words:
      /model identifier is invalid|inference profile|no endpoints found|deployment ?not ?found|access to (the )?model|模型不存在/,
  },

  {
    kind: "network",
    words:
      /connect|network|fetch failed|socket|terminated|timed? ?out|\be(conn|pipe|notfound|ai again)|other side closed/,
    when: noResponse,
  },
  { kind: "network", words: /stream (\w+ )?(ended|closed|interrupted)|ended without|premature/, when: noResponse },
  { kind: "bad_request", words: /(unsupported|unknown|unrecognized) (parameter|field|request argument)/ },
  {
    kind: "bad_request",
    words: /invalid (request|argument|param)|bad ?request|validation ?(error|exception)/,
    when: noResponse,
  },
];

const BY_STATUS: Record<number, Kind> = {
  401: "auth",
  402: "billing",
  403: "auth",
  404: "model_missing",
  407: "network",
  408: "network",
  410: "model_missing",
  413: "context_overflow",
  424: "server",
  429: "rate_limit",
  498: "overloaded",
  499: "network",
  503: "overloaded",
  529: "overloaded",
};

/** Only where a status can stand: digits inside counts and ids are not statuses. */
const STATUS_PLACES = [
  /^(?:[\w -]{0,40}(?:error|http)[ :(]{1,3})?([45]\d\d)(?=[:) ]|$)/i,
  /"(?:code|status|status_?code)\\?": ?"?([45]\d\d)(?![\d.])/i,
  /\b(?:http|status(?: code)?):? ([45]\d\d)\b(?![\d.,]\d)/i,
];

export function statusIn(text: string): number | undefined {
  const found = STATUS_PLACES.map((place) => place.exec(text)?.[1]).find(Boolean);
  return found ? Number(found) : undefined;
}

/** The kind that the words name, if they name one. */
export function kindInWords(error: string, status: number | undefined): Kind | undefined {
  const text = error
    .slice(0, ERROR_CHARS)
    .toLowerCase()
    .replace(/https?:\/\/[^\s"]+/g, "")
    .replaceAll("_", " ");
  return RULES.find(({ words, when }) => (when?.(status) ?? true) && words.test(text))?.kind;
}

export function kindOfStatus(status: number | undefined): Kind {
  // With no status, the provider accepted the request and failed while answering.
  if (status === undefined) return "server";
  return BY_STATUS[status] ?? (status >= 500 ? "server" : "bad_request");
}
