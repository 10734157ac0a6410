package searchtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/foray/foray/internal/source/websearch"
)

// proseURL is an address that a hosted search gives only in the model's prose.
const proseURL = "http://prose.example/"

// The tokens that a hosted search bills: input with and without results, and output.
const resultTokens, promptTokens, outputTokens = 9000, 300, 120

// Turn is how the model of a hosted search behaves in one call.
type Turn struct {
	// Fault, if set, is the whole answer, and nothing is billed.
	Fault *Fault
	// NoSearch makes the model answer from memory.
	NoSearch bool
	// Error makes the search fail inside a 200: Anthropic's error_code, or the status of OpenAI's call.
	Error string
	// Pause makes Anthropic stop with pause_turn before the search has run.
	Pause bool
	// ExtraTokens is input that is billed on top of the usual.
	ExtraTokens int64
}

// Bill is what a hosted search has charged for.
type Bill struct{ Calls, Searches, Input, Output int64 }

// Hosted is a provider's API with a scripted web search. It refuses what the
// request types of the provider's SDK do not allow, and any key but [Key].
type Hosted struct {
	// URL is the base URL, which ends in /v1.
	URL string

	script Script
	rest   http.Handler
	mu     sync.Mutex
	turns  []Turn
	calls  []Call
	bill   Bill
}

// NewHosted serves the searches of both OpenAI and Anthropic until the test ends.
// Any other request goes on to the server of modelURL, or gets 404 if that is empty.
func NewHosted(t testing.TB, modelURL string, script Script) *Hosted {
	t.Helper()
	h := &Hosted{script: script, rest: http.NotFoundHandler()}
	if modelURL != "" {
		u, err := url.Parse(modelURL)
		if err != nil {
			t.Fatal(err)
		}
		proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: u.Scheme, Host: u.Host})
		proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
		h.rest = proxy
	}
	server := httptest.NewServer(http.HandlerFunc(h.serve))
	t.Cleanup(server.Close)
	h.URL = server.URL + "/v1"
	return h
}

// Play scripts the next calls, one turn each. After them, the model searches.
func (h *Hosted) Play(turns ...Turn) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.turns = append(h.turns, turns...)
}

// Calls returns the valid requests so far. The Text of each is its user message.
func (h *Hosted) Calls() []Call {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.calls)
}

// Bill returns the charges so far.
func (h *Hosted) Bill() Bill {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.bill
}

// hostedRequest is a provider's request, decoded with no unknown field.
type hostedRequest interface {
	// check returns the search that is asked for, or why the provider would answer 400.
	check(header http.Header) (Call, error)
	answer(turn Turn, hits []websearch.Hit, bill Bill) object
}

func (h *Hosted) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a part of a body does not decode
	req := map[string]hostedRequest{"/v1/responses": &responsesRequest{}, "/v1/messages": &messagesRequest{}}[r.URL.Path]
	if req == nil || !bytes.Contains(body, []byte(`"type":"web_search`)) {
		r.Body = io.NopCloser(bytes.NewReader(body))
		h.rest.ServeHTTP(w, r)
		return
	}
	if r.Header.Get("Authorization") != "Bearer "+Key && r.Header.Get("X-Api-Key") != Key {
		refuse(w, http.StatusUnauthorized, "authentication_error", "invalid api key")
		return
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	var call Call
	err := decoder.Decode(req)
	if err == nil {
		call, err = req.check(r.Header)
	}
	if err != nil {
		refuse(w, http.StatusBadRequest, "invalid_request_error", err.Error())
		return
	}
	call.Header = r.Header
	turn := h.next(call)
	if turn.Fault != nil {
		turn.Fault.write(w)
		return
	}
	var hits []websearch.Hit
	bill := Bill{Calls: 1, Input: promptTokens + turn.ExtraTokens, Output: outputTokens}
	if turn.searches() {
		hits = h.script(call)
		bill.Searches = 1
		bill.Input += resultTokens
	}
	h.charge(bill)
	send(w, http.StatusOK, req.answer(turn, hits, bill))
}

func (t Turn) searches() bool { return !t.NoSearch && !t.Pause && t.Error == "" }

func (h *Hosted) next(call Call) (turn Turn) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.calls = append(h.calls, call)
	if len(h.turns) > 0 {
		turn = h.turns[0]
		h.turns = h.turns[1:]
	}
	return turn
}

func (h *Hosted) charge(b Bill) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.bill.Calls += b.Calls
	h.bill.Searches += b.Searches
	h.bill.Input += b.Input
	h.bill.Output += b.Output
}

// A write fails only when the client has gone, so these ignore the error.

func (f *Fault) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	maps.Copy(w.Header(), f.Header)
	w.WriteHeader(cmp.Or(f.Status, http.StatusOK))
	_, _ = io.WriteString(w, f.Body)
}

func send(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, status int, kind, message string) {
	send(w, status, object{"type": "error", "error": object{"type": kind, "message": message}})
}

// textOf reads a message's content, which is a string or a list of parts.
func textOf(content json.RawMessage) (text string) {
	var parts []struct{ Text string }
	if json.Unmarshal(content, &parts) != nil {
		_ = json.Unmarshal(content, &text) // anything else has no text
	}
	for _, part := range parts {
		text += part.Text
	}
	return text
}

func hasScheme(domain string) bool { return strings.Contains(domain, "://") }

// location is the user_location of both providers.
type location struct{ Type, City, Country, Region, Timezone string }
