package completions

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"

	"bot/providers/internal/wire"
)

// fields are members of a request. Hosts and models.json invent their own, so
// no struct can list them.
type fields map[string]json.RawMessage

func (f fields) set(name string, value any) { f[name] = wire.JSON(value) }

func object(name string, value any) fields { return fields{name: wire.JSON(value)} }

// settings returns the fields that are the same in every request.
func settings(c *wire.Config) (fields, error) {
	compat := &c.Compat
	if name := compat.MaxTokensField; name != "max_tokens" && name != "max_completion_tokens" {
		return nil, fmt.Errorf("compat.maxTokensField is %q, not max_tokens or max_completion_tokens", name)
	}
	f := object("model", c.ID)
	f.set("stream", true)
	if compat.SupportsUsageInStreaming {
		f.set("stream_options", object("include_usage", true))
	}
	if compat.SupportsStore {
		f.set("store", false)
	}
	if len(compat.OpenRouterRouting) > 0 {
		f.set("provider", compat.OpenRouterRouting)
	}
	if len(compat.VercelGatewayRouting) > 0 {
		f.set("providerOptions", object("gateway", compat.VercelGatewayRouting))
	}
	if c.Reasoning.Level != "" {
		if err := f.setThinking(compat, c.Reasoning); err != nil {
			return nil, err
		}
	}
	return f, c.AddSampling(f, "messages")
}

// setThinking asks for a reasoning level in the host's own way.
func (f fields) setThinking(compat *wire.Compat, r wire.Reasoning) error {
	on, effort := r.On(), r.Name
	if on {
		effort = cmp.Or(effort, r.Level)
	}
	sendEffort := on
	switch compat.ThinkingFormat {
	case "openai":
		sendEffort = effort != ""
	case "baseten":
		f.setTemplate("chat_template_args", compat.ChatTemplateArgs, r, effort)
		sendEffort = effort != ""
	case "deepseek", "zai":
		state := "disabled"
		if on {
			state = "enabled"
		}
		f.set("thinking", object("type", state))
	case "prompt-mode":
		if on {
			f.set("prompt_mode", "reasoning")
		}
		sendEffort = false
	case "qwen":
		f.set("enable_thinking", on)
	case "together":
		f.set("reasoning", object("enabled", on))
	case "openrouter", "ant-ling":
		f.set("reasoning", object("effort", cmp.Or(effort, "none")))
		sendEffort = false
	case "string-thinking":
		f.set("thinking", cmp.Or(effort, "none"))
		sendEffort = false
	case "qwen-chat-template":
		f.set("chat_template_kwargs", object("enable_thinking", on))
		sendEffort = false
	case "chat-template":
		f.setTemplate("chat_template_kwargs", compat.ChatTemplateKwargs, r, effort)
		sendEffort = false
	default:
		return fmt.Errorf("compat.thinkingFormat %q is not one that bot knows", compat.ThinkingFormat)
	}
	if sendEffort && compat.SupportsReasoningEffort {
		f.set("reasoning_effort", effort)
	}
	return nil
}

// setTemplate fills a chat template's arguments, of which {"$var": ...} stand
// for the reasoning level.
func (f fields) setTemplate(name string, arguments fields, r wire.Reasoning, effort string) {
	filled := fields{}
	for key, value := range arguments {
		switch variable := gjson.GetBytes(value, "$var").Str; {
		case variable == "":
			filled[key] = value
		case !r.On() && gjson.GetBytes(value, "omitWhenOff").Bool():
		case variable == "thinking.enabled":
			filled.set(key, r.On())
		case variable == "thinking.budget":
			if r.On() {
				filled.set(key, r.Budget())
			}
		case effort != "":
			filled.set(key, effort)
		}
	}
	if len(filled) > 0 {
		f.set(name, filled)
	}
}
