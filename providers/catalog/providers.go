package catalog

// The wire APIs, by their names in models.json.
const (
	Completions    = "openai-completions"
	Messages       = "anthropic-messages"
	Responses      = "openai-responses"
	AzureResponses = "azure-openai-responses"
	CodexResponses = "openai-codex-responses"
	Gemini         = "google-generative-ai"
	Vertex         = "google-vertex"
	Bedrock        = "bedrock-converse-stream"
	Mistral        = "mistral-conversations"
	PiMessages     = "pi-messages"
)

// Provider is a service that bot knows without being told.
type Provider struct {
	ID        string
	Endpoints []Endpoint // the first is the default
	Keys      []string   // the variables that may hold its key, best first
	Usual     string     // a good model to begin with, if it comes with any
	KeyHeader string     // takes the key as a bearer token, in place of the wire's own header
	// OwnClientsOnly marks a service that admits only its vendor's programs.
	OwnClientsOnly bool

	source string // catwalk's ids for it, separated by spaces
	compat string // the members of a compat object of models.json
}

// Endpoint is where a provider serves one wire API. {NAME} is a variable.
type Endpoint struct{ API, URL string }

const (
	maxTokens     = `"maxTokensField":"max_tokens"`
	noEffort      = `"supportsReasoningEffort":false`
	plainHost     = maxTokens + "," + noEffort
	deepseekStyle = `"thinkingFormat":"deepseek","requiresReasoningContentOnAssistantMessages":true`
	qwen          = noEffort + `,"thinkingFormat":"qwen"`
	openAI        = `"supportsStore":true,"supportsDeveloperRole":true,"promptCacheKeyMode":"enabled"`

	gateway = "https://gateway.ai.cloudflare.com/v1/{CLOUDFLARE_ACCOUNT_ID}/{CLOUDFLARE_GATEWAY_ID}/"
	copilot = "https://api.individual.githubcopilot.com"
)

// builtIn is sorted by id.
var builtIn = []Provider{
	{
		ID: "amazon-bedrock", Endpoints: []Endpoint{{Bedrock, "https://bedrock-runtime.{AWS_REGION}.amazonaws.com"}},
		Keys:  []string{"AWS_BEARER_TOKEN_BEDROCK"},
		Usual: "us.anthropic.claude-sonnet-4-6", source: "bedrock bedrock-europe",
	},
	{
		ID: "ant-ling", Endpoints: []Endpoint{{Completions, "https://api.ant-ling.com/v1"}},
		Keys: []string{"ANT_LING_API_KEY"}, compat: plainHost + `,"thinkingFormat":"ant-ling"`,
	},
	{
		ID: "anthropic", Endpoints: []Endpoint{{Messages, "https://api.anthropic.com"}},
		Keys: []string{"ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN", "ANTHROPIC_API_KEY"}, compat: `"supportsEagerToolInputStreaming":true`,
		Usual: "claude-sonnet-4-6",
	},
	{
		ID: "azure-openai-responses", Endpoints: []Endpoint{{AzureResponses, "https://{AZURE_OPENAI_RESOURCE_NAME}.openai.azure.com/openai/v1"}},
		Keys: []string{"AZURE_OPENAI_API_KEY"}, compat: openAI,
		Usual: "gpt-5", source: "azure",
	},
	{
		ID: "baseten", Endpoints: []Endpoint{{Completions, "https://inference.baseten.co/v1"}},
		Keys: []string{"BASETEN_API_KEY"}, compat: maxTokens + `,"thinkingFormat":"baseten"`,
		Usual: "deepseek-ai/DeepSeek-V4-Pro", source: "baseten",
	},
	{
		ID: "cerebras", Endpoints: []Endpoint{{Completions, "https://api.cerebras.ai/v1"}},
		Keys:  []string{"CEREBRAS_API_KEY"},
		Usual: "gpt-oss-120b", source: "cerebras",
	},
	{
		ID: "cloudflare-ai-gateway", Endpoints: []Endpoint{{Completions, gateway + "compat"}, {Messages, gateway + "anthropic"}, {Responses, gateway + "openai"}},
		Keys: []string{"CLOUDFLARE_API_KEY"}, compat: plainHost, KeyHeader: "cf-aig-authorization",
	},
	{
		ID: "cloudflare-workers-ai", Endpoints: []Endpoint{{Completions, "https://api.cloudflare.com/client/v4/accounts/{CLOUDFLARE_ACCOUNT_ID}/ai/v1"}},
		Keys: []string{"CLOUDFLARE_API_KEY"},
	},
	{
		ID: "deepseek", Endpoints: []Endpoint{{Completions, "https://api.deepseek.com"}},
		Keys: []string{"DEEPSEEK_API_KEY"}, compat: maxTokens + "," + deepseekStyle,
		Usual: "deepseek-v4-pro", source: "deepseek",
	},
	{
		ID: "fireworks", Endpoints: []Endpoint{{Completions, "https://api.fireworks.ai/inference/v1"}, {Messages, "https://api.fireworks.ai/inference"}},
		Keys:  []string{"FIREWORKS_API_KEY"},
		Usual: "accounts/fireworks/models/qwen3p8-max", source: "fireworks",
	},
	{
		ID: "github-copilot", Endpoints: []Endpoint{{Completions, copilot}, {Messages, copilot}, {Responses, copilot}},
		Keys: []string{"COPILOT_GITHUB_TOKEN"}, OwnClientsOnly: true,
	},
	{
		ID: "google", Endpoints: []Endpoint{{Gemini, "https://generativelanguage.googleapis.com/v1beta"}},
		Keys:  []string{"GEMINI_API_KEY"},
		Usual: "gemini-3.7-flash", source: "gemini",
	},
	{
		ID: "google-vertex", Endpoints: []Endpoint{{Vertex, "https://aiplatform.googleapis.com"}},
		Keys:  []string{"GOOGLE_CLOUD_API_KEY"},
		Usual: "gemini-3.5-flash", source: "vertexai",
	},
	{
		ID: "groq", Endpoints: []Endpoint{{Completions, "https://api.groq.com/openai/v1"}},
		Keys:  []string{"GROQ_API_KEY"},
		Usual: "moonshotai/kimi-k2-instruct-0905", source: "groq",
	},
	{
		ID: "huggingface", Endpoints: []Endpoint{{Completions, "https://router.huggingface.co/v1"}},
		Keys:  []string{"HF_TOKEN"},
		Usual: "MiniMaxAI/MiniMax-M3:fireworks-ai", source: "huggingface",
	},
	{
		ID: "kimi-coding", Endpoints: []Endpoint{{Messages, "https://api.kimi.com/coding"}},
		Keys:  []string{"KIMI_API_KEY"},
		Usual: "kimi-for-coding", source: "kimi-coding",
	},
	{
		ID: "minimax", Endpoints: []Endpoint{{Messages, "https://api.minimax.io/anthropic"}},
		Keys:  []string{"MINIMAX_API_KEY"},
		Usual: "MiniMax-M3", source: "minimax",
	},
	{
		ID: "minimax-cn", Endpoints: []Endpoint{{Messages, "https://api.minimaxi.com/anthropic"}},
		Keys:  []string{"MINIMAX_CN_API_KEY"},
		Usual: "MiniMax-M3", source: "minimax-china",
	},
	{
		ID: "mistral", Endpoints: []Endpoint{{Mistral, "https://api.mistral.ai"}},
		Keys:  []string{"MISTRAL_API_KEY"},
		Usual: "mistral-medium-latest",
	},
	{
		ID: "moonshotai", Endpoints: []Endpoint{{Completions, "https://api.moonshot.ai/v1"}},
		Keys: []string{"MOONSHOT_API_KEY"}, compat: plainHost + `,"thinkingFormat":"deepseek"`,
		Usual: "kimi-k2.7-code", source: "moonshot",
	},
	{
		ID: "moonshotai-cn", Endpoints: []Endpoint{{Completions, "https://api.moonshot.cn/v1"}},
		Keys: []string{"MOONSHOT_API_KEY"}, compat: plainHost + `,"thinkingFormat":"deepseek"`,
		Usual: "kimi-k2.7-code", source: "moonshot",
	},
	{
		ID: "nvidia", Endpoints: []Endpoint{{Completions, "https://integrate.api.nvidia.com/v1"}},
		Keys: []string{"NVIDIA_API_KEY"}, compat: plainHost,
	},
	{
		ID: "openai", Endpoints: []Endpoint{{Responses, "https://api.openai.com/v1"}, {Completions, "https://api.openai.com/v1"}},
		Keys: []string{"OPENAI_API_KEY"}, compat: openAI,
		Usual: "gpt-5.4", source: "openai",
	},
	{ID: "openai-codex", Endpoints: []Endpoint{{CodexResponses, "https://chatgpt.com/backend-api"}}, OwnClientsOnly: true},
	{
		ID: "opencode", Endpoints: []Endpoint{{Completions, "https://opencode.ai/zen/v1"}, {Messages, "https://opencode.ai/zen"}, {Responses, "https://opencode.ai/zen/v1"}, {Gemini, "https://opencode.ai/zen/v1"}},
		Keys: []string{"OPENCODE_API_KEY"}, compat: maxTokens,
		Usual: "claude-sonnet-4-6", source: "opencode-zen",
	},
	{
		ID: "opencode-go", Endpoints: []Endpoint{{Completions, "https://opencode.ai/zen/go/v1"}, {Messages, "https://opencode.ai/zen/go"}, {Responses, "https://opencode.ai/zen/go/v1"}},
		Keys: []string{"OPENCODE_API_KEY"}, compat: maxTokens,
		Usual: "deepseek-v4-pro", source: "opencode-go",
	},
	{
		ID: "openrouter", Endpoints: []Endpoint{{Completions, "https://openrouter.ai/api/v1"}, {Messages, "https://openrouter.ai/api"}},
		Keys: []string{"OPENROUTER_API_KEY"}, compat: `"thinkingFormat":"openrouter"`,
		Usual: "anthropic/claude-sonnet-4.6", source: "openrouter",
	},
	{
		ID: "qwen-token-plan", Endpoints: []Endpoint{{Completions, "https://token-plan.ap-southeast-1.maas.aliyuncs.com/compatible-mode/v1"}},
		Keys: []string{"QWEN_TOKEN_PLAN_API_KEY"}, compat: qwen,
	},
	{
		ID: "qwen-token-plan-cn", Endpoints: []Endpoint{{Completions, "https://token-plan.cn-beijing.maas.aliyuncs.com/compatible-mode/v1"}},
		Keys: []string{"QWEN_TOKEN_PLAN_CN_API_KEY"}, compat: qwen,
	},
	{
		ID: "qwen-token-plan-individual", Endpoints: []Endpoint{{Completions, "https://token-plan.ap-southeast-1.maas.aliyuncs.com/compatible-mode/v1"}},
		Keys: []string{"QWEN_TOKEN_PLAN_API_KEY"}, compat: qwen,
	},
	{ID: "radius", Endpoints: []Endpoint{{PiMessages, "https://radius.pi.dev"}}, Keys: []string{"RADIUS_API_KEY"}},
	{
		ID: "together", Endpoints: []Endpoint{{Completions, "https://api.together.ai/v1"}},
		Keys: []string{"TOGETHER_API_KEY"}, compat: plainHost + `,"thinkingFormat":"together"`,
	},
	{
		ID: "vercel-ai-gateway", Endpoints: []Endpoint{{Messages, "https://ai-gateway.vercel.sh"}},
		Keys:  []string{"AI_GATEWAY_API_KEY"},
		Usual: "anthropic/claude-sonnet-4.6", source: "vercel",
	},
	{
		ID: "xai", Endpoints: []Endpoint{{Responses, "https://api.x.ai/v1"}, {Completions, "https://api.x.ai/v1"}},
		Keys:  []string{"XAI_API_KEY"},
		Usual: "grok-4.5", source: "xai",
	},
	{
		ID: "xiaomi", Endpoints: []Endpoint{{Completions, "https://api.xiaomimimo.com/v1"}},
		Keys: []string{"XIAOMI_API_KEY"}, compat: deepseekStyle,
	},
	{
		ID: "xiaomi-token-plan-ams", Endpoints: []Endpoint{{Completions, "https://token-plan-ams.xiaomimimo.com/v1"}},
		Keys: []string{"XIAOMI_TOKEN_PLAN_AMS_API_KEY"}, compat: deepseekStyle,
	},
	{
		ID: "xiaomi-token-plan-cn", Endpoints: []Endpoint{{Completions, "https://token-plan-cn.xiaomimimo.com/v1"}},
		Keys: []string{"XIAOMI_TOKEN_PLAN_CN_API_KEY"}, compat: deepseekStyle,
	},
	{
		ID: "xiaomi-token-plan-sgp", Endpoints: []Endpoint{{Completions, "https://token-plan-sgp.xiaomimimo.com/v1"}},
		Keys: []string{"XIAOMI_TOKEN_PLAN_SGP_API_KEY"}, compat: deepseekStyle,
	},
	{
		ID: "zai", Endpoints: []Endpoint{{Completions, "https://api.z.ai/api/coding/paas/v4"}},
		Keys: []string{"ZAI_API_KEY"}, compat: plainHost + `,"thinkingFormat":"zai"`,
		Usual: "glm-5.3", source: "zai",
	},
	{
		ID: "zai-coding-cn", Endpoints: []Endpoint{{Completions, "https://open.bigmodel.cn/api/coding/paas/v4"}},
		Keys: []string{"ZAI_CODING_CN_API_KEY"}, compat: plainHost + `,"thinkingFormat":"zai"`,
		Usual: "glm-5.3", source: "zhipu-coding",
	},
}
