package searchtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/foray/foray/internal/source/websearch"
)

// pendingSearch is the content of a paused turn: a call that has no result yet.
const pendingSearch = `[{"signature":"c2ln","thinking":"","type":"thinking"},` +
	`{"id":"srvtoolu_1","input":{"query":"the model's own words"},"name":"web_search","type":"server_tool_use"}]`

// messagesRequest is a request to Anthropic's Messages API that offers web search.
type messagesRequest struct {
	Model     string
	MaxTokens int `json:"max_tokens"`
	System    json.RawMessage
	Messages  []struct {
		Role    string
		Content json.RawMessage
	}
	Thinking     struct{ Type string }
	OutputConfig struct{ Effort string } `json:"output_config"`
	Tools        []struct {
		Type, Name     string
		MaxUses        int       `json:"max_uses"`
		AllowedDomains []string  `json:"allowed_domains"`
		BlockedDomains []string  `json:"blocked_domains"`
		UserLocation   *location `json:"user_location"`
	}
}

func (r *messagesRequest) check(header http.Header) (Call, error) {
	if r.Model == "" || r.MaxTokens < 1 || len(r.Messages) == 0 || len(r.Tools) != 1 {
		return Call{}, errors.New("model, max_tokens, messages and one tool are required")
	}
	for _, m := range r.Messages[1:] {
		if m.Role != "assistant" || !bytes.Equal(m.Content, []byte(pendingSearch)) {
			return Call{}, errors.New("messages: the blocks of a paused turn cannot be modified")
		}
	}
	tool := r.Tools[0]
	var problem string
	switch {
	case header.Get("Anthropic-Version") == "":
		problem = "anthropic-version: header is required"
	case r.Messages[0].Role != "user":
		problem = "messages: the first message must be the user's"
	case tool.Type != "web_search_20250305", tool.Name != "web_search":
		problem = "tools.0: this model takes only web_search_20250305, named web_search"
	case tool.AllowedDomains != nil && tool.BlockedDomains != nil:
		problem = "tools.0: allowed_domains cannot be used alongside blocked_domains"
	case slices.ContainsFunc(tool.AllowedDomains, hasScheme):
		problem = "tools.0.allowed_domains: a domain has no scheme"
	case tool.UserLocation != nil && *tool.UserLocation == location{Type: tool.UserLocation.Type}:
		problem = "tools.0.user_location: one of city, region, country and timezone is required"
	// The provider takes this, but would search and bill without limit.
	case tool.MaxUses != 1:
		problem = "this script wants max_uses 1"
	default:
		return Call{
			Text: textOf(r.Messages[0].Content), Site: strings.Join(tool.AllowedDomains, ","), Continued: len(r.Messages) > 1,
		}, nil
	}
	return Call{}, errors.New(problem)
}

func (r *messagesRequest) answer(turn Turn, hits []websearch.Hit, bill Bill) object {
	var content []object
	// A continued turn does not repeat the call.
	if !turn.NoSearch && (len(r.Messages) == 1 || turn.Pause) {
		_ = json.Unmarshal([]byte(pendingSearch), &content) // a constant
	}
	results := []object{}
	for _, hit := range hits {
		results = append(results, object{
			"type": "web_search_result", "url": hit.URL, "title": hit.Title, "page_age": nil, "encrypted_content": "c2VhbGVk",
		})
	}
	result := object{"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": results}
	if turn.Error != "" {
		result["content"] = object{"type": "web_search_tool_result_error", "error_code": turn.Error}
	}
	prose := object{"type": "text", "text": "See " + proseURL}
	stop := "end_turn"
	switch {
	case turn.Pause:
		stop = "pause_turn"
	case turn.NoSearch:
		content = append(content, prose)
	default:
		content = append(content, result, prose)
	}
	return object{
		"id": "msg_1", "type": "message", "role": "assistant", "model": r.Model, "content": content, "stop_reason": stop,
		"usage": object{
			"input_tokens": bill.Input, "output_tokens": bill.Output,
			"server_tool_use": object{"web_search_requests": bill.Searches, "web_fetch_requests": 0},
		},
	}
}
