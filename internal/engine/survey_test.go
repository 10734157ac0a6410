package engine_test

import (
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/foray/foray/internal/engine"
	"github.com/foray/foray/internal/engine/memory"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// survey researches a large site, and returns the blob of its addresses.
func (a *archive) survey(o *engine.Orchestrator, sub engine.Submission) string {
	a.Helper()
	a.large.Store(true)
	a.must(o.Submit(a.Context(), sub))
	blobs := memory.Blobs(a.await(o, sub.ID).Hints)
	if len(blobs) == 0 {
		a.Fatalf("no hint of run %s names a blob", sub.ID)
	}
	a.awaitIdle(o)
	return blobs[0]
}

func TestASurveyStaysWhileMemoryOffersIt(t *testing.T) {
	withArchives(t, func(a *archive) {
		o := a.serve("default")
		offered := a.survey(o, vendorRun("expires", "", "acme"))
		a.expire(a.replica("default", keptFor), expiry(), 1)
		own := a.survey(o, vendorRun("deleted", "", "bolt"))
		a.delete(o, "deleted", 0)
		if !a.stored(offered) || a.stored(own) {
			a.Errorf("the survey in memory is stored: %v; that of the deleted run: %v", a.stored(offered), a.stored(own))
		}
	})
}

func TestANewRunRenewsTheSurveysThatItTakesOver(t *testing.T) {
	t.Parallel()
	a := newArchive(t, "stream")
	// A fork of a plain goal inherits its searches, where one of a table inherits only findings.
	goal := &forayv1.Study{Goal: "What is the price of the team plan?", Sources: []string{"http://acme.test/"}}
	blob := a.survey(a.serve("default"), engine.Submission{ID: "first", Study: goal})
	conn, err := nats.Connect(a.nats)
	a.must(err)
	defer conn.Close()
	js, err := conn.JetStream()
	a.must(err)
	sequence := func() uint64 {
		chunk, err := js.GetLastMsg("FORAY_BLOBS", "foray.blob."+blob+".0")
		a.must(err)
		return chunk.Sequence
	}
	// No worker serves this pool, so no search stores the blob again.
	idle := a.replica("idle", 0)
	for _, sub := range []engine.Submission{
		{ID: "recalls", Study: goal},
		{ID: "fork", From: "first", Study: &forayv1.Study{}, NoMemory: true},
	} {
		before := sequence()
		a.must(idle.Submit(t.Context(), sub))
		if sequence() == before {
			t.Errorf("run %s did not renew the survey", sub.ID)
		}
	}
}
