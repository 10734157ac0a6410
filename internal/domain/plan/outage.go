package plan

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// maxProbeDoublings bounds the pause between a run's probes, at 16 times Env.RetryDelay.
const maxProbeDoublings = 4

// outage is a model that is or was away, and the tasks that are deferred for
// it. They hold no grant and no worker. One of them at a time is dispatched as a
// probe, and all go on when a probe is answered or their time is up.
type outage struct {
	// latest is as a worker last described it.
	latest *forayv1.Outage
	over   bool
	// tasks holds the deferred tasks, and some that no longer are.
	tasks []*task
	// prober is the task whose probe is running, if any.
	prober *task
	// probes counts those that have failed since the outage began.
	probes  int
	probeAt time.Time
}

// first returns the task that has been deferred the longest, or nil.
func (o *outage) first() *task {
	for len(o.tasks) > 0 && o.tasks[0].outage != o {
		o.tasks = o.tasks[1:]
	}
	if len(o.tasks) == 0 {
		return nil
	}
	return o.tasks[0]
}

// reportedOutage returns a clean copy of the outage that a result reports, or nil.
func reportedOutage(r *forayv1.Result) *forayv1.Outage {
	if r.Failure.GetCode() != forayv1.CodeOutage || len(r.Outage.GetModels()) == 0 {
		return nil
	}
	o := proto.CloneOf(r.Outage)
	o.Reason = cut.Line(o.Reason, 500)
	return o
}

// knownOutage returns what the run knows of the same model, or nil.
func (s *State) knownOutage(reported *forayv1.Outage) *outage {
	for _, o := range s.outages {
		if o.latest.Models[0] == reported.Models[0] {
			return o
		}
	}
	return nil
}

// nextProbe decides when to probe an outage that t has just reported.
func (b *Batch) nextProbe(t *task, reported *forayv1.Outage) time.Time {
	probes := 0
	if t.outage != nil {
		probes = t.outage.probes + 1
	}
	at := b.env.Now.Add(b.env.RetryDelay << min(probes, maxProbeDoublings))
	if asked := reported.RetryAt.AsTime(); asked.After(at) {
		return asked
	}
	return at
}

// deferTask makes t wait for an outage, unless that is over.
func (s *State) deferTask(t *task, reported *forayv1.Outage, probeAt time.Time) {
	if reported.Over {
		t.err = ""
		return
	}
	o := s.knownOutage(reported)
	if o == nil {
		o = &outage{}
		s.outages = append(s.outages, o)
	}
	o.latest = reported
	if t.outage == o {
		o.prober = nil
		o.probes++
		o.probeAt = probeAt
		return
	}
	if t.outage != nil { // it probed one model, and reports another
		s.endOutage(t.outage)
	}
	if o.first() == nil {
		*o = outage{latest: reported, probeAt: probeAt}
	}
	t.outage = o
	o.tasks = append(o.tasks, t)
	s.deferred++
}

// release takes a task from the outage that it waits for, if any.
func (g *graph) release(t *task) {
	if t.outage == nil {
		return
	}
	if t.outage.prober == t {
		t.outage.prober = nil
	}
	t.outage = nil
	g.deferred--
}

// endOutage lets the deferred tasks go on. A probe that is running stays one.
func (s *State) endOutage(o *outage) {
	var probing []*task
	for _, t := range o.tasks {
		switch {
		case t.outage != o:
		case t.status == running && t.latest().endedAt.IsZero():
			probing = append(probing, t)
		case t.status == running: // it is being settled
			s.release(t)
		default:
			s.release(t)
			t.err = ""
			s.enqueue(t)
		}
	}
	o.tasks = probing
	o.over = len(probing) == 0
}

// probeOutages dispatches the probes that are due, and the deferred tasks whose
// time is up. Those make no call, and hand in what they have.
func (b *Batch) probeOutages() {
	for _, o := range b.s.outages {
		for t := o.first(); t != nil && o.prober == nil; t = o.first() {
			late := b.late(t)
			if !late && b.env.Now.Before(o.probeAt) {
				break
			}
			decided := b.grant(t, !late)
			if !decided {
				break
			}
		}
	}
}

// Outages returns those that tasks wait for, or waited for until the time ran out.
func (s *State) Outages() (shown []*forayv1.Outage) {
	timedOut := s.finished.GetStopReason() == "time"
	for _, o := range s.outages {
		waited := slices.ContainsFunc(o.tasks, func(t *task) bool { return t.outage == o })
		if waited || timedOut && !o.over {
			shown = append(shown, o.latest)
		}
	}
	return shown
}
