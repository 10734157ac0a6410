package search_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/domain/fetchdoc"
	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/runtime/journal"
	"github.com/foray/foray/internal/testenv"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
	"github.com/foray/foray/workers/search"
	"github.com/foray/foray/workers/workertest"
)

const homeArgs = `{"url":"http://acme.example"}`

func (b bench) journal(task string) *journal.Journal {
	b.t.Helper()
	j := journal.Open(b.Bus, &forayv1.Address{RunKey: "test", Kind: "search", TaskId: task})
	if err := j.Read(b.t.Context()); err != nil {
		b.t.Fatal(err)
	}
	return j
}

// attempt searches acme.example as an attempt of a task.
func (b bench) attempt(task string, n int32) outcome {
	b.t.Helper()
	return b.run(&forayv1.Task{Brief: acme(refundQuestion), Address: &forayv1.Address{TaskId: task, Attempt: n}})
}

// recordFetch gives a task a first attempt that fetched the home page, and got no further.
func (b bench) recordFetch(task, response string) {
	b.t.Helper()
	key := sha256.Sum256([]byte("tool fetch " + homeArgs))
	j := b.journal(task)
	for _, e := range []*forayv1.JournalEntry{
		journal.NewClaim("earlier", ""),
		{Entry: &forayv1.JournalEntry_Intent_{Intent: &forayv1.JournalEntry_Intent{
			Step: 1, Key: key[:], Kind: forayv1.StepKind_STEP_KIND_TOOL, Name: "fetch", Request: []byte(homeArgs),
		}}},
		{Entry: &forayv1.JournalEntry_Outcome_{Outcome: &forayv1.JournalEntry_Outcome{Step: 1, Response: []byte(response)}}},
	} {
		if err := j.Append(b.t.Context(), 1, e); err != nil {
			b.t.Fatal(err)
		}
	}
}

// onServer is newBench on a NATS server of its own. It also returns a function that makes that lose a blob.
func onServer(t *testing.T, cfg search.Config) (b bench, lose func(name string)) {
	t.Helper()
	address := testenv.NATS(t)
	spec, specErr := search.New(cfg)
	opened, busErr := bus.Open(t.Context(), bus.Config{URL: address})
	conn, connErr := nats.Connect(address)
	if err := errors.Join(specErr, busErr, connErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(opened.Close)
	t.Cleanup(conn.Close)
	return bench{workertest.New(t, spec, workers.Config{Bus: opened}), t}, func(name string) {
		t.Helper()
		filter := fmt.Appendf(nil, `{"filter": "foray.blob.%s.*"}`, name)
		reply, err := conn.RequestWithContext(t.Context(), "$JS.API.STREAM.PURGE.FORAY_BLOBS", filter)
		if err != nil || !strings.Contains(string(reply.Data), `"purged":1`) {
			t.Fatalf("purge: %v, %v", reply, err)
		}
	}
}

func TestAJournalNamesItsPagesAndALostOneIsFetchedAgain(t *testing.T) {
	t.Parallel()
	w := newWeb(t, map[string]string{"acme.example/": html("Acme", refundAnswer)})
	b, lose := onServer(t, w.config)
	type names struct{ Text, Links string }
	storedBy := func(task string) names {
		t.Helper()
		var recorded struct{ Stored names }
		response := b.journal(task).Steps[0].Outcome.Response
		err := json.Unmarshal(response, &recorded)
		if err != nil || recorded.Stored.Text == "" || strings.Contains(string(response), refundAnswer) {
			t.Fatalf("the journal holds %s (%v), want only the names of blobs", response, err)
		}
		return recorded.Stored
	}
	b.attempt("first", 1).want(t, 0, refundAnswer)
	b.attempt("second", 1).want(t, 0, refundAnswer)
	stored := storedBy("first")
	claim := &forayv1.JournalEntry{}
	_, err := b.Bus.Journal(&forayv1.Address{RunKey: "test", Kind: "search", TaskId: "first"}).Next(t.Context(), 0, claim)
	if err != nil || forayv1.CheckFormat(claim.Format) == nil {
		t.Errorf("the claim is %v (%v): a worker of v0.1.0, which knows no blobs, would take the task over", claim, err)
	}
	if again := storedBy("second"); again != stored || w.unchanged != 1 {
		t.Errorf("an unchanged page is stored as %v and as %v, after %d answers of 304", stored, again, w.unchanged)
	}

	before := w.asked("")
	b.attempt("first", 2).want(t, 0, refundAnswer)
	if w.asked("") != before {
		t.Errorf("a replay made the requests %v", w.requests[before:])
	}
	for i, name := range []string{stored.Text, stored.Links} {
		lose(name)
		before := w.asked("")
		b.attempt("first", int32(3+i)).want(t, 0, refundAnswer)
		// The first is conditional, and its answer of no use.
		if got := fmt.Sprint(w.requests[before:]); got != "[acme.example/ acme.example/]" {
			t.Errorf("a replay without blob %d made the requests %s", i, got)
		}
	}
}

func TestAJournalThatHoldsItsPagesIsReplayed(t *testing.T) {
	t.Parallel()
	w := newWeb(t, map[string]string{"acme.example/": html("Acme", "This was written since.")})
	b := newBench(t, w.config, workers.Roles{})
	// This is how v0.1.0 records a fetch.
	b.recordFetch("old", `{"at":"2026-01-02T03:04:05Z","page":{"url":"http://acme.example/","title":"Acme",`+
		`"blocks":[{"t":"`+refundAnswer+`"}]}}`)
	e := b.attempt("old", 2).want(t, 0, refundAnswer)
	if want := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC); !e.FetchedAt.AsTime().Equal(want) {
		t.Errorf("the quote is of %v, want %v", e.FetchedAt.AsTime(), want)
	}
}

func TestAnotherKindGetsTheWholePageFromFetch(t *testing.T) {
	t.Parallel()
	w := newWeb(t, map[string]string{"acme.example/": html("Acme", refundAnswer, "/terms Terms")})
	spec, err := search.New(w.config)
	if err != nil {
		t.Fatal(err)
	}
	searcher := newBench(t, w.config, workers.Roles{})
	searcher.attempt("first", 1)
	var searched fetchdoc.Document
	if err := json.Unmarshal(searcher.journal("first").Steps[0].Outcome.Response, &searched); err != nil {
		t.Fatal(err)
	}
	textBlob := searched.Stored.Text
	spec.Kind = "borrower"
	spec.Run = func(ctx context.Context, task *workers.Task) (workers.Result, error) {
		doc, err := workers.Call[struct{ Page page.Page }](ctx, task, "fetch", json.RawMessage(homeArgs))
		if p := doc.Page; !strings.Contains(p.Text(), refundAnswer) || len(p.Links) != 1 || p.URL == "" {
			t.Errorf("got %+v and %v, want the page", p, err)
		}
		return workers.Result{}, err
	}
	b := workertest.New(t, spec, workers.Config{})
	b.Run(&forayv1.Task{})
	// No record of this task names a blob, so none that it stored would go with its run.
	if _, err := b.Bus.Blob(t.Context(), textBlob); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the page is stored as a blob too (%v)", err)
	}
}

func TestTheAddressesOfALargeSiteAreStoredOnceAndMayBeLost(t *testing.T) {
	t.Parallel()
	var links []string
	for i := range 300 {
		links = append(links, fmt.Sprintf("/notes/n%d Note %d", i, i))
	}
	pages := map[string]string{"acme.example/": html("Acme", refundAnswer, links...)}
	for i := range links {
		pages[fmt.Sprint("acme.example/notes/n", i)] = html("Note", fmt.Sprint("Gardening remark number ", i))
	}
	b, lose := onServer(t, newWeb(t, pages).config)
	brief := acme(refundQuestion)
	first := b.search(brief)
	brief.Hints = first.result.Output.Hints
	survey := brief.Hints[0].Survey
	if survey.KnownBlob == "" || len(survey.Known) != 1 {
		t.Fatalf("the survey holds %d addresses and the blob %q", len(survey.Known), survey.KnownBlob)
	}
	rerun := b.search(brief)
	if blob := rerun.result.Output.Hints[0].Survey.KnownBlob; blob != survey.KnownBlob {
		t.Errorf("the same addresses are stored as %s and as %s", survey.KnownBlob, blob)
	}
	lose(survey.KnownBlob)
	full := b.search(brief)
	full.want(t, 0, refundAnswer)
	if 3*rerun.toolCalls() > 2*first.toolCalls() || full.toolCalls() != first.toolCalls() {
		t.Errorf("%d fetches at first, %d in a rerun, and %d without the blob",
			first.toolCalls(), rerun.toolCalls(), full.toolCalls())
	}
}
