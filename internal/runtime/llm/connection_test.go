package llm

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
)

var hello = Request{Messages: []Message{{Role: User, Text: "hello"}}, MaxOutput: 9}

func TestRefusedConnectionIsFree(t *testing.T) {
	t.Parallel()
	for _, model := range []string{"openai/m", "anthropic/m"} {
		c, err := New(Config{Model: model, BaseURL: "http://127.0.0.1/v1", Price: &Price{Input: 1e6}})
		if err != nil {
			t.Fatal(err)
		}
		// A closed port could be taken by a parallel test.
		c.http.Transport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
			return nil, syscall.ECONNREFUSED
		}}
		_, usage, err := c.Chat(t.Context(), hello)
		if e, ok := errors.AsType[*Error](err); !ok || e.Class != Transient || usage != (Usage{}) {
			t.Errorf("Chat: %+v, %#v", usage, err)
		}
		err = c.Check(t.Context())
		if e, ok := errors.AsType[*Error](err); !ok || e.Class != Setup || !strings.Contains(e.Message, "start the server") {
			t.Errorf("Check: %#v", err)
		}
	}
}

func TestCheckPassesOnDoubt(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status int
		body   string
		fails  bool
	}{
		{401, `{"error":{"message":"You have insufficient permissions. Missing scopes: api.model.read"}}`, false},
		{403, `<html>Forbidden</html>`, false},
		{429, `{}`, false},
		{503, `{"error":{"message":"Loading model"}}`, false},
		{200, `junk`, false},
		{400, `[{"error":{"code":400,"message":"API key not valid. Please pass a valid API key."}}]`, true},
	} {
		s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = w.Write([]byte(c.body))
		}))
		t.Cleanup(s.Close)
		client, err := New(Config{Model: "openai/m", BaseURL: s.URL})
		if err != nil {
			t.Fatal(err)
		}
		if err := client.Check(t.Context()); (err != nil) != c.fails {
			t.Errorf("%d %s: %v", c.status, c.body, err)
		}
	}
}
