// Finds secrets by their value, by the name beside them, in a URL, or by their shape.
// Every repeat that can fail is bounded, so a scan is linear in the text.
import { processState } from "../process-state.ts";
import { keysIn } from "./key-shapes.ts";

/** Quotes as they stand in plain text, or escaped to any usual depth inside JSON. */
const QUOTE = String.raw`(?:\\{0,15}["']|\\{1,8}u0022)`;
const SECRET_NAME =
  "(?:api[_-]?key|(?:access|secret|private|signing|encryption|account)[_-]?key|secret(?:[_-]key[_-]base)?|token|passw(?:or)?d|passphrase|[_-]pass|[_-]pwd|credentials?)";
/** A value that only points at a secret, or stands in for one. */
const NOT_PLACEHOLDER = String.raw`(?![$<{%*]|x{4}|your[_ -]|[\w-]{0,24}(?:x{6}|[_-]your[_-]|\.\.\.)|redacted|process\.env|os\.environ|(?:include|omit|same-origin)\b)`;
const IS = String.raw`\s{0,32}(?::=|=>|[:=])\s{0,32}`;

const SECRETS = [
  // Shapes that secretlint lacks: a part of a private key, other model providers' keys, and JSON Web Tokens.
  /-----BEGIN [A-Z ]{0,24}PRIVATE KEY|PRIVATE KEY(?: BLOCK)?-----/g,
  /(?<=^|[^\w-]|\\[nt])(?:(?:sk|rk|xai|pplx)[-_]|AIza|ya29\.)(?![\w-]{0,24}(?:[xX]{6}|your|YOUR))(?=[\w*-]{0,64}[\d*])[\w*-]{20,}/g,
  /(?<=^|[^\w-]|\\[nt])eyJ[\w-]{8,4096}\.[\w-]{8,8192}\.[\w-]*/g,
  new RegExp(
    String.raw`(?<=[?&](?:key|sig|signature|code|auth|[\w-]{0,24}${SECRET_NAME})=)${NOT_PLACEHOLDER}[^\s&"'\\]{8,}`,
    "gi",
  ),
  new RegExp(String.raw`<[\w-]{0,24}${SECRET_NAME}>${NOT_PLACEHOLDER}[^\s<]{4,256}</`, "gi"),
  /:\\?\/\\?\/[^\s:/@]{0,64}:(?![$<{*])[^\s/@]{1,256}@/g,
  /\bbearer\s{1,4}(?=[\w.~+/-]{0,64}\d|[\w.~+/-]{24})[\w.~+/=-]{8,}/gi,
  /\bauthorization\W{1,12}(?:basic|token)\s[\w+/=-]{8,}/gi,
  // A quoted value under a telling name.
  new RegExp(String.raw`${SECRET_NAME}${QUOTE}?${IS}${QUOTE}${NOT_PLACEHOLDER}[^\s"'\\]{4,}`, "gi"),
  // Unquoted it could be code (`token: string`, `token = next()`), so it needs a digit or the form NAME=value.
  new RegExp(
    String.raw`${SECRET_NAME}(?:[ \t]{0,4}[:=][ \t]{0,4}(?=[^\s"']{0,64}\d)|=)${NOT_PLACEHOLDER}[^\s"'\\(),;<>[\]]{6,512}(?![^\s"'\\,;&])`,
    "gi",
  ),
  /passw(?:or)?d: (?!string|undefined|boolean|required|password|[$<{*])\S{6,128}(?<![,;)])(?=$|\\n)/gim,
  new RegExp(String.raw`pass(?:w(?:or)?d|phrase)${QUOTE}?${IS}${QUOTE}${NOT_PLACEHOLDER}\w[^"'\\\n]{5,}`, "gi"),
  /[A-Z]_KEY["']?\s?[:=]\s?["']?(?=[\w+/-]{0,64}\d)[\w+/-]{16,}/g,
  /--(?:password|token|api-key) (?=\S{0,64}\d)(?![$<{*-])\S{6,}|\bcurl .{0,200}(?:-u|--user) ["']?[^\s:]{1,64}:(?![$<{*])\S{4,}/g,
];

/** The values of this process's own credentials, which are secret whatever they look like. */
export function secretsIn(env: NodeJS.ProcessEnv): string[] {
  return Object.entries(env).flatMap(([name, value = ""]) =>
    /(KEY|TOKEN|SECRET|PASSWORD)$/i.test(name) && value.length >= 8 ? [value] : [],
  );
}

export function isCredentialFlag(flag: string): boolean {
  return /(api-?key|token|secret|password)$/i.test(flag);
}

const CREDENTIAL_NAME = /key|token|secret|pass|[_-]pwd|auth|cookie|credential|session/i;
/** The variables of a login session, which only sound like credentials. */
const ORDINARY_NAME =
  /^(XDG_|DBUS_|DESKTOP_|GIT_AUTHOR_|(I?TERM|GNOME|KDE|SHELL)_SESSION|SESSION_MANAGER|XAUTHORITY)|_(SOCK|ASKPASS|DIR|FILE|PATH)$/;

/** Of a variable. It errs towards yes. */
export function isCredentialName(name: string): boolean {
  return CREDENTIAL_NAME.test(name) && !ORDINARY_NAME.test(name);
}

/** Shorter than this, a key is a placeholder for a local server, and masking it would spoil ordinary words. */
const SHORTEST_KEY = 6;

const keysInUse = (): Set<string> => processState("keys-in-use", () => new Set<string>());

/** Has a key that this process sends to a provider masked from now on. */
export function rememberKey(key: string | undefined): void {
  if (key && key.length >= SHORTEST_KEY) keysInUse().add(key);
}

/** Every credential that this process is known to have. */
export function ownSecrets(): string[] {
  return [...keysInUse(), ...secretsIn(process.env)];
}

export function holdsSecret(text: string, known: string[]): boolean {
  const isKnown = known.some((secret) => text.includes(secret));
  return isKnown || SECRETS.some((pattern) => text.search(pattern) >= 0) || keysIn(text).length > 0;
}

export function maskSecrets(text: string, known: string[]): string {
  // Providers echo a rejected key, in any shape.
  const echoed =
    /(?<=(?:key|token)(?: provided| is)?:? ["'`]?)(?=[\w*-]{0,64}[\d*])[\w*-]{12,}|\b(?=[a-z]{0,64}\d)[a-z\d]{32,}/gi;
  return [...known, ...keysIn(text), ...SECRETS, echoed].reduce<string>(
    (rest, secret) => rest.replaceAll(secret, "[secret]"),
    text,
  );
}
