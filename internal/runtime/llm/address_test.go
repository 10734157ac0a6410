package llm

import (
	"errors"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// These tests look at what a client would send, and call nothing.

func TestUsualAddressesAndAPIs(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ model, base, want string }{
		{"openai/m", "", "https://api.openai.com/v1/responses"},
		{"openai/m", "https://eu.api.openai.com/v1/", "https://eu.api.openai.com/v1/responses"},
		{"openai/m", "https://gateway.example/v1", "https://gateway.example/v1/chat/completions"},
		{"anthropic/m", "", "https://api.anthropic.com/v1/messages"},
		{"gemini/m", "", "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions"},
		{"openrouter/maker/m", "", "https://openrouter.ai/api/v1/chat/completions"},
		{"ollama/m", "", "http://127.0.0.1:11434/v1/chat/completions"},
		{"ollama/m", "http://gpu.example:11434", "http://gpu.example:11434/v1/chat/completions"},
	} {
		client, err := New(Config{Model: c.model, BaseURL: c.base, Key: "k"})
		if err != nil {
			t.Fatal(err)
		}
		if got := client.base.String() + "/" + client.protocol.chatPath(); got != c.want {
			t.Errorf("%s at %q goes to %s", c.model, c.base, got)
		}
	}
}

func TestAnthropicsKeyHeaders(t *testing.T) {
	t.Parallel()
	for base, want := range map[string]http.Header{
		"": {"Authorization": {"Bearer k"}},
		"https://ours.services.ai.azure.com/anthropic/": {"X-Api-Key": {"k"}},
		"https://gateway.example":                       {"Authorization": {"Bearer k"}, "X-Api-Key": {"k"}},
	} {
		c, err := New(Config{Model: "anthropic/m", BaseURL: base, Key: "k", Workspace: "wrkspc_1"})
		if err != nil {
			t.Fatal(err)
		}
		got := http.Header{}
		c.authorize(got)
		want.Set("Anthropic-Version", anthropicVersion)
		want.Set("Anthropic-Workspace-Id", "wrkspc_1")
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q:\n%s", base, diff)
		}
	}
}

func TestTheProvidersOwnListIsFinal(t *testing.T) {
	t.Parallel()
	c, err := New(Config{Model: "openai/gpt-misspelt", Key: "k"})
	if err != nil {
		t.Fatal(err)
	}
	e, ok := errors.AsType[*Error](c.Refuses(Listing{[]entry{{name: "gpt-6-luna"}}}))
	if !ok || e.Missing != c.Model() {
		t.Errorf("got %+v", e)
	}
	if c.ReasoningTokens() == 0 {
		t.Error("a model newer than the tables has no room to reason")
	}
}

func TestOpenAIItselfGetsTheCompletionCap(t *testing.T) {
	t.Parallel()
	c, err := New(Config{Model: "openai/gpt-4o", Key: "k", API: Chat})
	if err != nil {
		t.Fatal(err)
	}
	body, err := c.render(hello, c.currentForm())
	const want = `{"max_completion_tokens":9,"messages":[{"content":"hello","role":"user"}],"model":"gpt-4o"}`
	if err != nil || string(body) != want {
		t.Errorf("got %s, %v", body, err)
	}
}
