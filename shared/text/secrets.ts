// What a secret looks like. Every repeat that can fail is bounded, so a scan is linear in the text.

/** Quotes as they stand in plain text, or escaped to any usual depth inside JSON. */
const QUOTE = String.raw`(?:\\{0,15}["']|\\{1,8}u0022)`;
const SECRET_NAME =
  "(?:api[_-]?key|(?:access|secret|private|signing|encryption|account)[_-]?key|secret(?:[_-]key[_-]base)?|token|passw(?:or)?d|passphrase|[_-]pass|[_-]pwd|credentials?)";
/** A value that only points at a secret, or stands in for one. */
const NOT_PLACEHOLDER = String.raw`(?![$<{%*]|x{4}|your[_ -]|redacted|process\.env|os\.environ)`;

const SECRETS = [
  /-----BEGIN [A-Z ]{0,24}PRIVATE KEY|PRIVATE KEY(?: BLOCK)?-----/g,
  /(?<=^|[^\w-]|\\[nt])(?:sk|pk|rk|xai|gsk|pplx|glpat|xox[abprs])[-_](?=[\w*-]{0,64}[\dA-Z*])[\w*-]{12,}/g,
  /(?:gh[pousr]_|github_pat_|npm_(?=[A-Za-z\d]{30})|hf_(?=[A-Za-z\d]{30})|AIza|ya29\.)[\w-]{20,}/g,
  /A[KS]IA[A-Z\d]{16}/g,
  /(?<=^|[^\w-]|\\[nt])eyJ[\w-]{8,4096}\.[\w-]{8,8192}\.[\w-]*/g,
  /:\\?\/\\?\/[^\s:/@]{0,64}:(?![$<{*])[^\s/@]{1,256}@/g,
  /\bbearer\s{1,4}(?=[\w.~+/-]{0,64}\d|[\w.~+/-]{24})[\w.~+/=-]{8,}/gi,
  /\bauthorization\W{1,12}(?:basic|token)\s[\w+/=-]{8,}/gi,
  // A quoted value under a telling name.
  new RegExp(String.raw`${SECRET_NAME}${QUOTE}?\s{0,4}[:=]\s{0,4}${QUOTE}${NOT_PLACEHOLDER}[^\s"'\\]{4,}`, "gi"),
  // Unquoted it could be code (`token: string`, `token = next()`), so it needs a digit or the form NAME=value.
  new RegExp(
    String.raw`${SECRET_NAME}(?:[ \t]{0,4}[:=][ \t]{0,4}(?=[^\s"']{0,64}\d)|=)${NOT_PLACEHOLDER}[^\s"'\\(),;<>[\]]{6,512}(?![^\s"'\\,;&])`,
    "gi",
  ),
  /passw(?:or)?d: (?!string|undefined|boolean|required|password|[$<{*])\S{6,128}(?<![,;)])(?=$|\\n)/gim,
  new RegExp(
    String.raw`pass(?:w(?:or)?d|phrase)${QUOTE}?\s{0,4}[:=]\s{0,4}${QUOTE}${NOT_PLACEHOLDER}\w[^"'\\\n]{5,}`,
    "gi",
  ),
  /[A-Z]_KEY["']?\s?[:=]\s?["']?(?=[\w+/-]{0,64}\d)[\w+/-]{16,}/g,
  /--(?:password|token|api-key) (?=\S{0,64}\d)(?![$<{*-])\S{6,}|\bcurl .{0,200}(?:-u|--user) ["']?[^\s:]{1,64}:(?![$<{*])\S{4,}/g,
];

const CREDENTIAL_FILES = [
  /(?<!process|meta)\.env(rc|\.(?!example|sample|template)[\w.-]+)?$/,
  /(^|\/)(auth\.json|\.?(git-)?credentials(\.json)?|secrets?\.(json|ya?ml|toml))$/,
  /(^|\/)(\.(netrc|npmrc|pypirc|pgpass)|\.kube\/config|\.docker\/config\.json)$/,
  /(^|\/)id_(rsa|dsa|ecdsa|ed25519)$|\.(pem|key|p12|pfx)$/,
];

/** Whether a path, or any word of a command, is a file that credentials are kept in. */
export function namesCredentialFile(text: string): boolean {
  return text.split(/[\s"'=<>:;|()&#]+/).some((word) => CREDENTIAL_FILES.some((pattern) => pattern.test(word)));
}

/** The values of this process's own credentials, which are secret whatever they look like. */
export function secretsIn(env: NodeJS.ProcessEnv): string[] {
  return Object.entries(env).flatMap(([name, value = ""]) =>
    /(KEY|TOKEN|SECRET|PASSWORD)$/i.test(name) && value.length >= 8 ? [value] : [],
  );
}

export function holdsSecret(text: string, known: string[]): boolean {
  return known.some((secret) => text.includes(secret)) || SECRETS.some((pattern) => text.search(pattern) >= 0);
}

export function maskSecrets(text: string, known: string[]): string {
  // Providers echo a rejected key, in any shape.
  const echoed =
    /(?<=(?:key|token)(?: provided| is)?:? ["'`]?)(?=[\w*-]{0,64}[\d*])[\w*-]{12,}|\b(?=[a-z]{0,64}\d)[a-z\d]{32,}/gi;
  return [...known, ...SECRETS, echoed].reduce<string>((rest, secret) => rest.replaceAll(secret, "[secret]"), text);
}
