package e2e

import (
	"context"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
)

type (
	script = demomodel.Script
	// match picks requests to a model.
	match = func(llmtest.Request) bool
)

// model is a scripted model that costs $1 a million tokens in, and $4 out.
type model struct {
	*llmtest.Server
	name string
}

func newModel(t testing.TB, s script) model { return model{llmtest.New(t, s), "openai/scripted"} }

func (m model) flags() []string {
	return []string{"--model", m.name, "--base-url", m.URL, "--price", "1,4"}
}

// micros is the server's own bill, in millionths of a dollar.
func (m model) micros() int64 { return m.Bill().Input + 4*m.Bill().Output }

func (m model) count(picks match) (n int) {
	for _, r := range m.Requests() {
		if picks(r) {
			n++
		}
	}
	return n
}

// repeats counts the requests that the server had received before.
func (m model) repeats() int {
	distinct, requests := map[string]bool{}, m.Requests()
	for _, r := range requests {
		distinct[string(r.Body)] = true
	}
	return len(requests) - len(distinct)
}

// wantBill requires that usage equals the server's own bill.
func (m model) wantBill(t testing.TB, u usage) {
	t.Helper()
	got := llmtest.Bill{Calls: u.ModelCalls, Input: u.InputTokens, Output: u.OutputTokens}
	if got != m.Bill() || u.micros() != m.micros() {
		t.Errorf("usage is %+v and %d micro-dollars, but the server billed %+v and %d", got, u.micros(), m.Bill(), m.micros())
	}
}

// micros returns the cost, or -1 if it is unknown.
func (u usage) micros() int64 {
	if u.CostUSD == nil {
		return -1
	}
	return int64(math.Round(*u.CostUSD * 1e6))
}

// asks picks the requests of a kind that mention text.
func asks(kind demomodel.Kind, text string) match {
	return func(r llmtest.Request) bool { return demomodel.KindOf(r) == kind && strings.Contains(r.Text(), text) }
}

func anyRequest(llmtest.Request) bool { return true }

var wording = asks(demomodel.Words, "")

// afterWords picks all requests but the one for words, which a run waits for before it starts any other.
func afterWords(r llmtest.Request) bool { return !wording(r) }

// wordless writes no words, so that the first search of a long site has its agent.
func wordless(s script) script {
	return when(wording, always(llmtest.Response{Text: `{"questions": []}`}), s)
}

// when answers some requests with one script, and the rest with another.
func when(picks match, then, otherwise script) script {
	return func(r llmtest.Request) llmtest.Response {
		if picks(r) {
			return then(r)
		}
		return otherwise(r)
	}
}

func always(res llmtest.Response) script {
	return func(llmtest.Request) llmtest.Response { return res }
}

// hold keeps requests waiting at the server, so that a test can act while a run
// stands at a known step.
type hold struct {
	// reached is closed once the expected number of requests have arrived.
	reached chan struct{}
	// release lets them go on, and all that come later.
	release func()

	released chan struct{}
	left     atomic.Int64
}

func newHold(expected int) *hold {
	h := &hold{reached: make(chan struct{}), released: make(chan struct{})}
	h.release = sync.OnceFunc(func() { close(h.released) })
	h.left.Store(int64(expected))
	return h
}

// at holds some of the requests to a script.
func (h *hold) at(picks match, s script) script {
	return when(picks, func(r llmtest.Request) llmtest.Response {
		h.wait(r.Context)
		return s(r)
	}, s)
}

// wait counts a request, and returns once it is released or its sender has gone.
func (h *hold) wait(ctx context.Context) {
	if h.left.Add(-1) == 0 {
		close(h.reached)
	}
	select {
	case <-h.released:
	case <-ctx.Done():
	}
}

// object is a JSON object.
type object = map[string]any
