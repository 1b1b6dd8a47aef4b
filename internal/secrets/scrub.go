// Package secrets keeps credentials from child processes and out of the text
// that a run shows or stores.
package secrets

import (
	"slices"
	"strings"
)

// credentialNames are the providers' variables that hold a secret, sorted.
var credentialNames = []string{
	"AI_GATEWAY_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN",
	"ANT_LING_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_BEARER_TOKEN_BEDROCK",
	"AWS_CONTAINER_AUTHORIZATION_TOKEN", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
	"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AZURE_OPENAI_API_KEY", "BASETEN_API_KEY",
	"CEREBRAS_API_KEY", "CLOUDFLARE_API_KEY", "COPILOT_GITHUB_TOKEN", "DEEPSEEK_API_KEY",
	"FIREWORKS_API_KEY", "GEMINI_API_KEY", "GOOGLE_CLOUD_API_KEY", "GROQ_API_KEY", "HF_TOKEN",
	"KIMI_API_KEY", "MINIMAX_API_KEY", "MINIMAX_CN_API_KEY", "MISTRAL_API_KEY",
	"MOONSHOT_API_KEY", "NVIDIA_API_KEY", "OPENAI_API_KEY", "OPENCODE_API_KEY",
	"OPENROUTER_API_KEY", "QWEN_TOKEN_PLAN_API_KEY", "QWEN_TOKEN_PLAN_CN_API_KEY",
	"RADIUS_API_KEY", "TOGETHER_API_KEY", "XAI_API_KEY", "XIAOMI_API_KEY",
	"XIAOMI_TOKEN_PLAN_AMS_API_KEY", "XIAOMI_TOKEN_PLAN_CN_API_KEY",
	"XIAOMI_TOKEN_PLAN_SGP_API_KEY", "ZAI_API_KEY", "ZAI_CODING_CN_API_KEY",
}

// settingNames are scrubbed too, but hold a region, an account or a path, which
// is not masked. They are sorted.
var settingNames = []string{
	"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
	"AWS_DEFAULT_REGION", "AWS_PROFILE", "AWS_REGION", "AWS_WEB_IDENTITY_TOKEN_FILE",
	"AZURE_OPENAI_BASE_URL", "AZURE_OPENAI_DEPLOYMENT_NAME_MAP", "AZURE_OPENAI_RESOURCE_NAME",
	"CLOUDFLARE_ACCOUNT_ID", "CLOUDFLARE_GATEWAY_ID", "GCLOUD_PROJECT",
	"GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_LOCATION", "GOOGLE_CLOUD_PROJECT",
	"KIMI_CODE_OAUTH_HOST", "KIMI_OAUTH_HOST", "PI_OAUTH_CALLBACK_HOST",
}

// Scrub returns a copy of environ without the providers' variables, BOT_HOME
// and the extra names.
func Scrub(environ, extra []string) []string {
	kept := make([]string, 0, len(environ))
	for _, entry := range environ {
		name, _, _ := strings.Cut(entry, "=")
		if name != "BOT_HOME" && !holds(credentialNames, name) && !holds(settingNames, name) && !slices.Contains(extra, name) {
			kept = append(kept, entry)
		}
	}
	return kept
}

// Withhold returns a copy of environ without any variable that seems to hold a secret.
func Withhold(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), holdsSecret)
}

func holdsSecret(entry string) bool {
	name, value, _ := strings.Cut(entry, "=")
	return isSecretVariable(name, strings.TrimSpace(value))
}

func holds(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

// Ordinary variables hold no secret, and programs break without them.
func Ordinary(name string) bool {
	switch name {
	case "HOME", "PATH", "USER", "LOGNAME", "SHELL", "PWD", "TMPDIR", "LANG", "TERM", "HOSTNAME", "TZ":
		return true
	}
	return strings.HasPrefix(name, "XDG_") || strings.EqualFold(name, "HTTP_PROXY") ||
		strings.EqualFold(name, "HTTPS_PROXY") || strings.EqualFold(name, "NO_PROXY")
}
