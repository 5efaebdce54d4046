// The files that credentials are kept in, by their names.

const CREDENTIAL_FILES = [
  /(?<!process|meta)\.env(rc|\.(?!example|sample|template)[\w.*-]+)?\*?$/,
  /(^|\/)(auth\.json|agent\.db|\.?(git-)?credentials(\.json)?|secrets?\.(json|ya?ml|toml))$/,
  /(^|\/)(\.(netrc|npmrc|pypirc|pgpass)|\.kube\/config|\.docker\/config\.json|gh\/hosts\.yml)$/,
  /(^|\/)id_(rsa|dsa|ecdsa|ed25519)$|\.(pem|key|p12|pfx)$/,
];

/** Whether a path, or any word of a command, is a file that credentials are kept in. */
export function namesCredentialFile(text: string): boolean {
  return text.split(/[\s"'=<>:;|()&#]+/).some((word) => CREDENTIAL_FILES.some((pattern) => pattern.test(word)));
}
