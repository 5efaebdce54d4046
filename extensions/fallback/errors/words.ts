// What a failure's words say. Statuses lie: billing comes as 400, an overflow as 429 or 500, and overload inside a 200.
import { KINDS, type Kind } from "./kinds.ts";

type When = (status: number | undefined) => boolean;

export const isRejection: When = (status) => status === 400 || status === 422;
const notRejected: When = (status) => !isRejection(status);
const notThrottled: When = (status) => status !== 429;
const aboutTheRequest: When = (status) => ![401, 402, 404, 429].includes(status ?? 0);
const noResponse: When = (status) => status === undefined;
const forbidden: When = (status) => status === 403;
const unpaid: When = (status) => status === 402;

/** The first match wins. Above each row is a message that it is for, which a test holds it to. */
export const RULES: [kind: Kind, words: RegExp, when?: When][] = [
  // Ours, and the hosts' own.
  // evenkeel: "evenkeel: the stream was silent for 60 s"
  ["silence", /^evenkeel: the stream was silent/],
  // evenkeel: "evenkeel: the reply held no answer"
  ["empty", /^evenkeel: the reply held no answer/],
  // omp: "Thinking loop detected: the model repeated near-identical content"
  ["loop", /^thinking loop detected|malformed function call/],
  // Pi: "Request was aborted"
  ["aborted", /^(the |this )?(request|operation) (was )?(aborted|cancell?ed)( by (the )?user)?\.?$/, noResponse],
  // omp: "Google API returned an empty response"
  ["empty", /returned (an empty|a thought-only) response|no final output/, noResponse],
  // omp: "OpenAI completions stream stalled while waiting for the next event"
  ["silence", /stream stalled|(idle|body) timeout|timed out while waiting/, noResponse],

  // A login that could not be refreshed is as good as before, unless its server said otherwise.
  // Pi: "OAuth refresh failed for anthropic: fetch failed"
  [
    "network",
    /(refresh|resolve api key).*(fetch failed|connect|network|socket|timed? ?out|\be(conn|pipe|notfound|ai again))/s,
    noResponse,
  ],
  // Pi: "OAuth refresh failed for openai-codex: token endpoint answered 503"
  ["server", /(refresh failed|failed to refresh|resolve api key).*\b(5\d\d|429)\b/s],

  // A gateway's page says nothing about the key.
  // Cloudflare: "403 <!DOCTYPE html><title>Just a moment...</title>"
  ["server", /<!doctype html|<html|just a moment|cloudflare/, forbidden],
  // Anthropic: "400 This organization has been disabled."
  [
    "auth",
    /(organization|account)( \w+){0,3} (disabled|deactivated|suspended|restricted|flagged|terminated|verified|banned|blocked)(?!.*(balance|billing|spending))/,
  ],

  // Refusals.
  // Azure: "400 The response was filtered due to the prompt triggering Azure OpenAI's content management policy."
  [
    "content_policy",
    /content ?(filter|policy|management|moderation|exists risk|security)|responsible ?ai|usage (polic|guideline)|censorship|content.{0,50} (is|was) blocked/,
    aboutTheRequest,
  ],
  // Codex: "This content was flagged for possible cybersecurity risk."
  [
    "content_policy",
    /safety (system|filter|reasons|check|settings)|prohibited content|invalid prompt|\bflagged\b/,
    aboutTheRequest,
  ],
  // Qwen: "400 Input data may contain inappropriate content."
  [
    "content_policy",
    /(inappropriate|sensitive|unsafe|harmful) (content|information|words)|data ?inspection ?failed|guardrail|high[ -]risk|敏感|不安全|违规/,
    aboutTheRequest,
  ],
  // MiniMax: "422 input new_sensitive (1026)"
  ["content_policy", /\b(input|output) (new )?sensitive/, aboutTheRequest],
  // Google: "Generation failed with finish reason: BLOCKLIST"
  [
    "content_policy",
    /\brefus(al|ed to (complete|respond))|(reason:?|with:|due to|blocked by \w+) \(?(safety|recitation|sensitive|blocklist|spii|image safety)/,
    aboutTheRequest,
  ],

  // One request that is larger than a whole minute's allowance: waiting never helps.
  // OpenAI: "429 Request too large for gpt-4o in organization org-1 on tokens per min (TPM)"
  ["context_overflow", /request too large for/],

  // An allowance by the day or longer, even where it is called a rate limit or counts tokens.
  // Bedrock: "429 Too many tokens per day, please wait before trying again."
  ["quota", /(tokens|requests|models)[ -]?per[ -]?(day|week|month)|\b[tr]pd\b|(daily|weekly) (\w+ ){0,2}(limit|quota)/],

  // A limit that clears within the minute, even where it is called a quota.
  // Cerebras: "429 Tokens per minute limit exceeded - too many tokens processed."
  ["rate_limit", /per ?min(ute)?|rate limit reached|\b[tr]pm\b|too many tokens, please wait/, notRejected],
  // Qwen: "429 You exceeded your current quota. For details, see: https://help.aliyun.com/zh/model-studio/error-code#token-limit"
  ["rate_limit", /#(token|rate)-limit|allocated quota exceeded/, notRejected],

  // Money.
  // DeepSeek: "402 Insufficient Balance"
  [
    "billing",
    /insufficient (\w+ ){0,2}(quota|credits?|balance|funds)|(credit|account) balance|balance is (too low|\w*sufficient)/,
  ],
  // xAI: "429 Your team has either used all available credits or reached its monthly spending limit."
  ["billing", /(out of|no|more|available|enough|purchase|prepayment) (\w+ )?(credits|funds)|payment (required|method)/],
  // LiteLLM: "400 Budget has been exceeded! Current cost: 0.001, Max budget: 0.0"
  ["billing", /spend(ing)? (limit|cap)|budget (has been )?exceeded|exceeded ?budget|out of budget/],
  // Anthropic: "400 Third-party apps now draw from your extra usage, not your plan limits."
  ["billing", /(out of|from your) extra usage/],
  // Kimi: "429 Please recharge your account or check your plan"
  [
    "billing",
    /billing (hard limit|not active|error|account|is|to be)|arrear|overdue|recharge|(余额|额度)不足|欠费|预扣费/,
  ],
  // OpenRouter: "402 Prompt tokens limit exceeded: 230799 > 91442."
  ["billing", /^(?!.*quota)/s, unpaid],

  // Overflows.
  // Anthropic: "400 prompt is too long: 219898 tokens > 200000 maximum"
  [
    "context_overflow",
    /context ?(length|window|size|limit)|long context|(prompt|input|message|request|conversation)s? (is |are |was )?too (long|large)/,
  ],
  // xAI: "400 This model's maximum prompt length is 131072 but the request contains 537812 tokens."
  [
    "context_overflow",
    /(maximum|max) (allowed )?(prompt|input|model|sequence) (length|tokens)|(prompt|input) token count|exceeds max length/,
  ],
  // Qwen: "400 InternalError.Algo.InvalidParameter: Range of input length should be [1, 204800]"
  [
    "context_overflow",
    /reduce the (length|prompt)|range of input length|model token limit|(payload|entity) too large|body exceeds|超长|上下文/,
  ],
  // Together: "400 Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8193."
  [
    "context_overflow",
    /tokens \+ .{0,30}must be <=|(input|prompt) \(?(length|tokens)( \S+){0,3} (exceed|is longer)|(history|conversation) exceeds|\bn ctx\b/,
    notThrottled,
  ],
  // TGI: "422 Input validation error: `inputs` must have less than 4096 tokens. Given: 4545"
  [
    "context_overflow",
    /(less|fewer) than \d+ tokens|max (seq|model) len|model max length|max message tokens|(input|prompt) (length too long|token limit)|only \d+k context/,
    notThrottled,
  ],
  // vLLM: "400 max_tokens must be at least 1, got -7584."
  ["context_overflow", /max (completion )?tokens must be at least 1, got -/],
  // Cohere: "400 too many tokens: total number of tokens in the prompt cannot exceed 4081"
  [
    "context_overflow",
    /too many (input |total text )?(tokens|bytes)|token limit exceeded|exceeds the limit of \d+ tokens/,
    notThrottled,
  ],

  // These go on to quote the conversation, which may hold any of the words below.
  // Anthropic: "400 messages.5.content.66: Invalid `signature` in `thinking` block"
  [
    "bad_request",
    /invalid schema|\b(messages|tools|contents|input)[.[]\d|roles must alternate|failed to (deserialize|call a function)/,
  ],

  // Load and limits.
  // Google: "429 No capacity available for model gemini-3-flash-preview on the server"
  [
    "overloaded",
    /overloaded|(no|at|over) capacity|capacity (exhausted|exceeded)|high (demand|load)|server\w* (\w+ ){0,2}busy/,
    notRejected,
  ],
  // Anthropic: "400 You have reached your specified API usage limits."
  ["quota", /usage ?limit|quota|allowance|(hit|reached) your (\w+ ){0,2}limit|limit will reset|cooling down|上限|限额/],
  // Vertex: "429 Resource exhausted. Please try again later."
  [
    "rate_limit",
    /rate ?limit|too many (\w+ )?requests|throttl|resource ?(has been )?exhausted|concurren\w+ (\w+ )?limit/,
  ],
  // MiMo: "400 Detected high-frequency non-compliant requests from you."
  ["rate_limit", /high[ -]frequency|too frequent|频率|频繁/],

  // Keys and logins.
  // xAI: "400 Incorrect API key provided"
  [
    "auth",
    /(invalid|incorrect|missing|expired|revoked|no|bad) (\S+ )?(api[ -]?key|x-api-key|credentials?|bearer token)/,
  ],
  // Google: "400 API key not valid. Please pass a valid API key."
  [
    "auth",
    /(api[ -]?key|credentials?|(oauth|access|refresh|security|session) token)( \w+){0,5} (invalid|not valid|expired|revoked|leaked|authorized)/,
  ],
  // DeepSeek: "Authentication Fails (no such user)"
  [
    "auth",
    /authenticat\w+ (error|failed|fails)|unauthori[sz]ed|unauthenticated|invalid grant|(permission|access) ?denied/,
  ],
  // Google: "400 User location is not supported for the API use."
  ["auth", /(location|country|region).{0,30}not supported|refresh failed|provider is not configured/],

  // Models that are not there.
  // Kiro: "400 Invalid model ID. Please select a different model to continue."
  [
    "model_missing",
    /model ?not ?(found|supported|available|exist)|(unknown|invalid|unsupported|no such) model\b|not a valid model/,
  ],
  // Codex: "400 The 'gpt-5.3-codex' model is not supported when using Codex with a ChatGPT account."
  [
    "model_missing",
    /\bmodels?[ :/]+(\S+ )?(was |is |has been |does )?(not (found|exist|supported|available)|deprecated|decommissioned|retired|no longer)/,
  ],
  // Bedrock: "400 The provided model identifier is invalid"
  [
    "model_missing",
    /model identifier is invalid|inference profile|no endpoints found|deployment ?not ?found|access to (the )?model|模型不存在/,
  ],

  // No answer at all, or half of one.
  // OpenAI's SDK: "Connection error."
  [
    "network",
    /connect|network|fetch failed|socket|terminated|timed? ?out|\be(conn|pipe|notfound|ai again)|other side closed|^aborted$/,
    noResponse,
  ],
  // Pi: "Bedrock stream ended without a stop reason"
  ["network", /stream (\w+ )?(ended|closed|interrupted)|ended without|premature/, noResponse],
  // OpenAI: "Unsupported parameter: 'max_tokens' is not supported with this model."
  [
    "bad_request",
    /(unsupported|unknown|unrecognized) (parameter|field|request argument)|invalid (request|argument|param)|bad ?request/,
    noResponse,
  ],
];

/** Lower case, with spaces for underscores. Of a link only the fragment stays, as its path may say "billing". */
export function plain(text: string): string {
  return text
    .toLowerCase()
    .replace(/https?:\/\/[^\s"#]+/g, "")
    .replaceAll("_", " ")
    .trim();
}

/** A rejection may quote the conversation with no marks, and a limit that the model merely wrote of is no limit. */
export function ruleFor(words: string, status: number | undefined, isQuoted: (words: string) => boolean): number {
  const text = plain(words);
  return RULES.findIndex(([kind, pattern, when]) => {
    const found = (when?.(status) ?? true) && pattern.exec(text);
    return (
      found && !(isRejection(status) && KINDS[kind].next === "hop" && kind !== "bad_request" && isQuoted(found[0]))
    );
  });
}
