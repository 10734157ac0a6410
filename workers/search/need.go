package search

import (
	"slices"

	"github.com/foray/foray/internal/domain/packet"
	"github.com/foray/foray/internal/domain/page"
)

// extent is how much text some sources have.
type extent struct {
	Bytes int `json:"bytes"`
	// Excerpted says that a page counts only where it names the subject, so that no model reads it whole.
	Excerpted bool `json:"excerpted,omitempty"`
}

func (c *corpus) extent() extent {
	return extent{Bytes: textBytes(c.pages), Excerpted: len(c.excerpts) > 0}
}

func textBytes(pages []*page.Page) (bytes int) {
	for _, p := range pages {
		for _, b := range p.Blocks {
			bytes += len(b.Text) + len("\n")
		}
	}
	return bytes
}

// readWhole reports whether no link is left to follow, and a model will be shown all that has been read.
// No other wording could then find more.
func (r *research) readWhole() bool {
	all := r.pages().extent()
	for _, f := range r.folders {
		all.Bytes += f.Extent.Bytes
		all.Excerpted = all.Excerpted || f.Extent.Excerpted
	}
	if all.Bytes == 0 || all.Bytes > packet.WholeBytes || all.Excerpted || r.task.Brief.GetFollowUp() {
		return false
	}
	return len(r.frontier.open(func(c *candidate) bool { return c.site != nil })) == 0
}

// exhausted reports whether a follow-up would have nothing to read and nowhere else to look.
func (r *research) exhausted() bool {
	return r.task.Stopped() == nil && !r.hasWeb() && !r.hasWikipedia() && !r.hasTools() && r.readWhole()
}

func isWordless(a *aspect) bool { return len(a.words) == 0 }

// agentIsDue reports whether the agent is asked about every aspect, whatever code has found.
// Only the model can call the operator's tools, so neither words nor memory can stand in for it.
func (r *research) agentIsDue() bool {
	return r.task.HasModel() && (r.task.Brief.GetFollowUp() || r.hasTools())
}

// mayWantAgent reports, before the crawl, whether the agent is likely to run after it.
func (r *research) mayWantAgent() bool {
	return r.agentIsDue() || r.task.HasModel() && !r.answeredBefore() && slices.ContainsFunc(r.aspects, isWordless)
}

// leftForAgent returns the aspects that the agent is asked about. A first search
// leaves it only those for which code had neither words nor all of the text.
func (r *research) leftForAgent() []*aspect {
	switch {
	case r.agentIsDue():
		return r.aspects
	case !r.task.HasModel() || r.answeredBefore() || r.readWhole():
		return nil
	case r.pagesRead() == 0:
		return r.aspects
	}
	return slices.DeleteFunc(slices.Clone(r.aspects), func(a *aspect) bool { return !isWordless(a) })
}
