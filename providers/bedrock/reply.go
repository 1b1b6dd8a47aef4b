package bedrock

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"

	"bot/providers"
	"bot/providers/internal/wire"
)

// reply gathers a turn from the events of a stream.
type reply struct {
	parts    []*part
	usage    providers.Usage
	progress wire.Progress
}

// part is a content block as far as it has come.
type part struct {
	index           int32
	kind            providers.BlockType
	id, name        string
	body, signature strings.Builder
	redacted        []byte
}

func (r *reply) Progress() wire.Progress { return r.progress }
func (r *reply) Usage() providers.Usage  { return r.usage }

func (r *reply) add(event types.ConverseStreamOutput) {
	switch e := event.(type) {
	case *types.ConverseStreamOutputMemberContentBlockStart:
		if call, ok := e.Value.Start.(*types.ContentBlockStartMemberToolUse); ok {
			p := r.part(aws.ToInt32(e.Value.ContentBlockIndex), providers.BlockToolCall)
			p.id, p.name = aws.ToString(call.Value.ToolUseId), aws.ToString(call.Value.Name)
		}
	case *types.ConverseStreamOutputMemberContentBlockDelta:
		r.extend(aws.ToInt32(e.Value.ContentBlockIndex), e.Value.Delta)
	case *types.ConverseStreamOutputMemberMessageStop:
		r.stop(e.Value.StopReason)
	case *types.ConverseStreamOutputMemberMetadata:
		if e.Value.Usage != nil {
			r.setUsage(e.Value.Usage)
		}
		r.progress.Closed = r.progress.Finished
	}
}

// part finds or begins a block. Only calls are announced.
func (r *reply) part(index int32, kind providers.BlockType) *part {
	for _, p := range slices.Backward(r.parts) {
		if p.index == index && p.kind == kind {
			return p
		}
	}
	r.parts = append(r.parts, &part{index: index, kind: kind})
	r.progress.Size++
	return r.parts[len(r.parts)-1]
}

func (r *reply) extend(index int32, delta types.ContentBlockDelta) {
	switch d := delta.(type) {
	case *types.ContentBlockDeltaMemberText:
		if d.Value != "" {
			r.write(&r.part(index, providers.BlockText).body, d.Value)
		}
	case *types.ContentBlockDeltaMemberToolUse:
		r.write(&r.part(index, providers.BlockToolCall).body, aws.ToString(d.Value.Input))
	case *types.ContentBlockDeltaMemberReasoningContent:
		r.think(r.part(index, providers.BlockThinking), d.Value)
	}
}

func (r *reply) think(p *part, delta types.ReasoningContentBlockDelta) {
	switch d := delta.(type) {
	case *types.ReasoningContentBlockDeltaMemberText:
		r.write(&p.body, d.Value)
	case *types.ReasoningContentBlockDeltaMemberSignature:
		r.write(&p.signature, d.Value)
	case *types.ReasoningContentBlockDeltaMemberRedactedContent:
		p.redacted = append(p.redacted, d.Value...)
		r.progress.Size += len(d.Value)
	}
}

func (r *reply) write(to *strings.Builder, piece string) {
	to.WriteString(piece)
	r.progress.Size += len(piece)
}

func (r *reply) stop(reason types.StopReason) {
	switch reason {
	case "":
		return
	case types.StopReasonMaxTokens, types.StopReasonModelContextWindowExceeded:
		r.progress.Truncated = true
	case types.StopReasonEndTurn, types.StopReasonToolUse, types.StopReasonStopSequence:
	default:
		r.progress.Stopped = string(reason)
	}
	r.progress.Finished = true
}

func (r *reply) setUsage(usage *types.TokenUsage) {
	count := func(n *int32) int { return wire.Tokens(int64(aws.ToInt32(n))) }
	r.usage = providers.Usage{
		Input: count(usage.InputTokens), Output: count(usage.OutputTokens),
		CacheRead: count(usage.CacheReadInputTokens), CacheWrite: count(usage.CacheWriteInputTokens),
	}
}

func (r *reply) Content() (blocks []providers.Block) {
	for _, p := range r.parts {
		switch body := wire.Text(&p.body); {
		case p.kind == providers.BlockText:
			blocks = append(blocks, providers.Text(body))
		case p.kind == providers.BlockToolCall:
			blocks = append(blocks, wire.ToolCall(p.id, p.name, body))
		case len(p.redacted) > 0:
			blocks = append(blocks, providers.Block{Type: p.kind, Redacted: true, ThinkingSignature: base64.StdEncoding.EncodeToString(p.redacted)})
		default:
			blocks = append(blocks, providers.Block{Type: p.kind, Thinking: body, ThinkingSignature: p.signature.String()})
		}
	}
	return blocks
}
