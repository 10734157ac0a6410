package searchtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/foray/foray/internal/source/websearch"
)

const includeSources = "web_search_call.action.sources"

// responsesRequest is a request to OpenAI's Responses API that offers web search.
type responsesRequest struct {
	Model, Instructions string
	Input               []struct {
		Type, Role string
		Content    json.RawMessage
	}
	Store           *bool
	Include         []string
	Reasoning       struct{ Effort string }
	MaxOutputTokens *int   `json:"max_output_tokens"`
	MaxToolCalls    int    `json:"max_tool_calls"`
	ToolChoice      string `json:"tool_choice"`
	Tools           []struct {
		Type              string
		SearchContextSize string    `json:"search_context_size"`
		ExternalWebAccess *bool     `json:"external_web_access"`
		UserLocation      *location `json:"user_location"`
		Filters           struct {
			AllowedDomains []string `json:"allowed_domains"`
		}
	}
}

func (r *responsesRequest) check(http.Header) (Call, error) {
	if r.Model == "" || len(r.Input) == 0 || len(r.Tools) != 1 {
		return Call{}, errors.New("model, input and one tool are required")
	}
	tool := r.Tools[0]
	unknownInclude := func(name string) bool { return name != includeSources && name != "reasoning.encrypted_content" }
	var problem string
	switch {
	case tool.Type != "web_search" && tool.Type != "web_search_2025_08_26":
		problem = "Invalid value for 'tools[0].type'."
	case !slices.Contains([]string{"", "low", "medium", "high"}, tool.SearchContextSize):
		problem = "Invalid value for 'tools[0].search_context_size'."
	case tool.UserLocation != nil && tool.UserLocation.Type != "approximate":
		problem = "Invalid value for 'tools[0].user_location.type'."
	case len(tool.Filters.AllowedDomains) > 100, slices.ContainsFunc(tool.Filters.AllowedDomains, hasScheme):
		problem = "Invalid value for 'tools[0].filters.allowed_domains'."
	case !slices.Contains([]string{"", "none", "auto", "required"}, r.ToolChoice):
		problem = "Invalid value for 'tool_choice'."
	case slices.ContainsFunc(r.Include, unknownInclude):
		problem = "Invalid value for 'include'."
	case r.MaxOutputTokens != nil && *r.MaxOutputTokens < 16:
		problem = "Invalid 'max_output_tokens': below the minimum of 16."
	case r.Reasoning.Effort == "minimal":
		problem = "The tool web_search cannot be used with reasoning.effort 'minimal'."
	// The provider takes these two, but would keep the query, or search and bill without limit.
	case r.Store == nil || *r.Store, r.MaxToolCalls != 1:
		problem = "This script wants store false and max_tool_calls 1."
	default:
		return Call{Text: textOf(r.Input[0].Content), Site: strings.Join(tool.Filters.AllowedDomains, ",")}, nil
	}
	return Call{}, errors.New(problem)
}

func (r *responsesRequest) answer(turn Turn, hits []websearch.Hit, bill Bill) object {
	output := []object{{"type": "reasoning", "id": "rs_1", "summary": []any{}}}
	action := object{"type": "search", "queries": []string{"the model's own words"}}
	if turn.searches() && slices.Contains(r.Include, includeSources) {
		// A source that is one of the provider's own feeds has no address.
		sources := []object{{"type": "api", "name": "weather"}}
		for _, hit := range hits {
			sources = append(sources, object{"type": "url", "url": hit.URL})
		}
		action["sources"] = sources
	}
	if !turn.NoSearch {
		status := cmp.Or(turn.Error, "completed")
		output = append(output, object{"type": "web_search_call", "id": "ws_1", "status": status, "action": action})
	}
	citations := []object{}
	if len(hits) > 0 {
		citations = append(citations, object{
			"type": "url_citation", "url": hits[0].URL, "title": hits[0].Title, "start_index": 0, "end_index": 3,
		})
	}
	text := object{"type": "output_text", "text": "See " + proseURL, "annotations": citations}
	output = append(output, object{
		"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": []object{text},
	})
	return object{
		"id": "resp_1", "object": "response", "model": r.Model, "status": "completed", "error": nil, "output": output,
		"usage": object{
			"input_tokens": bill.Input, "output_tokens": bill.Output, "total_tokens": bill.Input + bill.Output,
			"output_tokens_details": object{"reasoning_tokens": bill.Output / 2},
		},
		"tool_usage": object{"web_search": object{"num_requests": bill.Searches}},
	}
}
