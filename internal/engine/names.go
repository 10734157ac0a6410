package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/plan"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// checkNames looks for the kinds and tools that a study names among those of
// the pool. In a shared pool a worker may yet come, so a missing one is only noted.
func (o *Orchestrator) checkNames(st *forayv1.Study, pool string) (notices []string, err error) {
	if pool != o.cfg.Pool {
		return nil, nil
	}
	known := o.roster.kinds()
	kinds := append(slices.Collect(maps.Keys(known)), plan.KindSearch, plan.KindSummarize, plan.KindReport)
	tools := []string{"fetch", "web_search"}
	for _, a := range known {
		tools = append(tools, a.Tools...)
	}
	wanted := slices.Clone(st.Review.GetKinds())
	for _, t := range st.Tasks {
		wanted = append(wanted, t.Kind)
	}
	ofKinds, err := o.checkKnown("kind", wanted, kinds)
	if err != nil {
		return nil, err
	}
	ofTools, err := o.checkKnown("tool", st.Review.GetTools(), tools)
	return append(ofKinds, ofTools...), err
}

func (o *Orchestrator) checkKnown(what string, wanted, known []string) (notices []string, err error) {
	sorted := func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
	for _, name := range sorted(wanted) {
		if slices.Contains(known, name) {
			continue
		}
		if o.private() {
			return nil, refuse("no worker has the %s %q (there are %s; add your own with --kind, "+
				"or use a deployment with --server)", what, name, strings.Join(sorted(known), ", "))
		}
		notices = append(notices, fmt.Sprintf("No worker had announced the %s %q when the run began.", what, name))
	}
	return notices, nil
}

// Destinations returns the places that a study may send to.
func (o *Orchestrator) Destinations() (all []*forayv1.ListDestinationsResponse_Destination) {
	for _, d := range o.cfg.Destinations {
		all = append(all, &forayv1.ListDestinationsResponse_Destination{Name: d.Name, Trusted: d.Trusted})
	}
	return all
}

// checkSends holds a study's sends to the operator's destinations, and returns
// those that the operator adds.
func (o *Orchestrator) checkSends(sends []*forayv1.Send) (added []*forayv1.Send, err error) {
	var names []string
	for _, d := range o.cfg.Destinations {
		names = append(names, d.Name)
		for _, content := range d.Notify {
			same := func(s *forayv1.Send) bool { return s.Destination == d.Name && s.Content == content }
			if !slices.ContainsFunc(sends, same) {
				added = append(added, &forayv1.Send{Destination: d.Name, Content: content})
			}
		}
	}
	for _, send := range sends {
		switch i := slices.Index(names, send.Destination); {
		case i < 0:
			return nil, refuse("there is no destination %q "+
				"(the operator lists them in the settings file, which has: %s)",
				send.Destination, cmp.Or(strings.Join(names, ", "), "none"))
		case send.Content == forayv1.SendContent_SEND_CONTENT_WAITS && !o.cfg.Destinations[i].Trusted:
			return nil, refuse("%s is not trusted, so news of a wait would itself wait for review "+
				"(send waits to a trusted destination)", send.Destination)
		}
	}
	return added, nil
}
