package search_test

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/runtime/headroom"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
	"github.com/foray/foray/workers/search"
	"github.com/foray/foray/workers/workertest"
)

// These tests use up the room of the whole process, so they are not parallel.

func TestASearchWithoutRoomKeepsWhatItReadAndNamesMemory(t *testing.T) {
	w := newWeb(t, map[string]string{"acme.example/": html("Acme", "Welcome.", "/terms Terms")})
	spec, err := search.New(w.config)
	if err != nil {
		t.Fatal(err)
	}
	spec.Brakes.Time = durationpb.New(300 * time.Millisecond)
	b := bench{workertest.New(t, spec, workers.Config{}), t}
	b.recordFetch("short", `{"at":"2026-01-02T03:04:05Z","page":{"url":"http://acme.example/","title":"Acme",`+
		`"blocks":[{"t":"`+refundAnswer+`"}]}}`)
	older := headroom.Process().Holder()
	defer older.Release()
	older.Add(1 << 50)
	got := b.attempt("short", 2)
	got.want(t, 0, refundAnswer)
	namesMemory := func(notice string) bool { return strings.Contains(notice, "more memory") }
	if r := got.result; r.StopReason != "time" || !slices.ContainsFunc(r.Output.Notices, namesMemory) {
		t.Errorf("it stopped for %q, with the notices %q", r.StopReason, r.Output.Notices)
	}
}

func TestListsOfPagesWaitForRoomToParse(t *testing.T) {
	pages := map[string]string{
		"acme.example/sitemap.xml": sitemapOf("http://acme.example/"),
		"acme.example/llms.txt":    "[Home](http://acme.example/)",
		"acme.example/feed":        "<rss><channel><item><title>News</title></item></channel></rss>",
	}
	spec, err := search.New(newWeb(t, pages).config)
	if err != nil {
		t.Fatal(err)
	}
	read := make(chan string, len(pages))
	spec.Run = func(ctx context.Context, task *workers.Task) (workers.Result, error) {
		var calls sync.WaitGroup
		for address := range pages {
			calls.Go(func() {
				if _, err := workers.Call[any](ctx, task, "fetch", map[string]string{"url": "http://" + address}); err == nil {
					read <- address
				}
			})
		}
		calls.Wait()
		return workers.Result{}, nil
	}
	b := workertest.New(t, spec, workers.Config{})
	err = headroom.Process().Parse(t.Context(), math.MaxInt64, func() {
		b.Run(&forayv1.Task{Deadline: timestamppb.New(time.Now().Add(500 * time.Millisecond))})
	})
	if err != nil {
		t.Fatal(err)
	}
	if len(read) > 0 {
		t.Fatalf("%s was parsed without room", <-read)
	}
	b.Run(&forayv1.Task{})
	if len(read) != len(pages) {
		t.Errorf("%d of %d were read once there was room", len(read), len(pages))
	}
}
